"""Where a map's tiles lie on the board."""

from dataclasses import dataclass

from blindplay.perception.grids import Box, Point


@dataclass(frozen=True, slots=True)
class Tiling:
    """An endless grid of tiles. Tiles above or left of tile (0, 0) have negative numbers."""

    pitch: Point  # a tile's height and width, in cells
    origin: Point  # the top left cell of tile (0, 0); off the board once the view has scrolled

    def to_tile(self, row: int, col: int) -> Point:
        """The tile that holds a cell."""
        return (row - self.origin[0]) // self.pitch[0], (col - self.origin[1]) // self.pitch[1]

    def to_cell(self, row: int, col: int) -> Point:
        """The cell at a tile's centre."""
        box = self.box(row, col)
        return box.top + box.height // 2, box.left + box.width // 2

    def box(self, row: int, col: int) -> Box:
        """A tile's cells."""
        height, width = self.pitch
        top, left = self.origin[0] + row * height, self.origin[1] + col * width
        return Box(top, left, top + height - 1, left + width - 1)

    def in_tiles(self, shift: Point) -> Point | None:
        """A move of so many cells as a move in tiles, or None if it is not a whole number."""
        (rows, spare_rows), (cols, spare_cols) = map(divmod, shift, self.pitch)
        return None if spare_rows or spare_cols else (rows, cols)

    def scrolled(self, shift: Point) -> "Tiling":
        """The same tiles, with the same numbers, after the view's contents moved by `shift`."""
        return Tiling(self.pitch, (self.origin[0] + shift[0], self.origin[1] + shift[1]))
