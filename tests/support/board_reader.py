"""Rebuilds boards from what a player is told, and from nothing else."""

import re

import numpy as np

NUMBER = r"(-?\d+)"
PLACE = rf"\({NUMBER},{NUMBER}\)"
RANGE = rf"s? {NUMBER}(?:(?:-| to ){NUMBER})?"
TURNS = {
    "flipped left-right": np.fliplr,
    "flipped top-bottom": np.flipud,
    "turned right": lambda cells: np.rot90(cells, -1),
    "turned left": np.rot90,
    "turned twice": lambda cells: np.rot90(cells, 2),
}


def ends(first, last):
    return int(first), int(last or first)


def points(words):
    found = []
    for gap, row, col in re.findall(rf"(\.\.\. )?{PLACE}", words):
        point = np.array([int(row), int(col)])
        while gap and (found[-1] + found[-1] - found[-2] != point).any():
            found.append(2 * found[-1] - found[-2])
        found.append(point)
    return [tuple(point.tolist()) for point in found]


class BoardReader:
    def __init__(self, symbols):
        self.symbols = symbols
        self.board = np.full((64, 64), -1)
        self.patterns, self.world = {}, {}
        self.mapped = False

    def read(self, text):
        """Take in one printed board, and return the board as it now is."""
        self.lines, self.listed = text.splitlines(), False
        self.canvas = self.board.copy()
        while self.lines:
            self.take(self.lines.pop(0))
        if self.mapped:
            things = self.canvas.copy()
            self.draw_map()
            self.viewed = self.first, self.last
            for (top, bottom), (left, right) in self.panels:
                panel = np.s_[top : bottom + 1, left : right + 1]
                self.canvas[panel] = things[panel]
        self.board = self.canvas
        return self.board

    def take(self, line):
        if line.startswith(("Cells from", "Map of")):
            hidden = re.findall(rf"hidden \(\.\) in cell row{RANGE}, col{RANGE}", line)
            self.panels = [(ends(*found[:2]), ends(*found[2:])) for found in hidden]
        if m := re.match(rf"Cells from {PLACE}", line):
            self.begin((1, 1), *points(line) * 2, None, line.endswith(":"))
        elif m := re.match(r"Map of (\d+)x(\d+) tiles", line):
            cut = re.search(f"cut to cell row{RANGE}, col{RANGE}", line)
            window = cut and (ends(*cut.groups()[:2]), ends(*cut.groups()[2:]))
            self.begin(ends(*m.groups()), *points(line), window, line.endswith(":"))
        elif line.startswith(("In view: ", "Tiles that changed:")):
            spans = dict(zip(("row", "col"), zip(*self.viewed, strict=True), strict=True))
            spans |= {name: ends(*both) for name, *both in re.findall(f"(row|col){RANGE}", line)}
            (top, bottom), (left, right) = spans.values()
            self.first, self.last, self.left = (top, left), (bottom, right), left
        elif m := re.fullmatch(rf"col {NUMBER}, downwards: (\S+)", line):
            self.note(((row, int(m[1])), s) for row, s in enumerate(m[2], self.first[0]))
        elif m := re.fullmatch(f"col{RANGE}:", line):
            self.left = int(m[1])
        elif m := re.fullmatch(rf" *{NUMBER}(?:-(\d+))? (\S+)", line):
            top, bottom = ends(m[1], m[2])
            for row in range(top, bottom + 1):
                self.note(((row, col), s) for col, s in enumerate(m[3], self.left))
            if self.whole_map:
                self.last = bottom, self.left + len(m[3]) - 1
        elif line.startswith("Now "):
            for part in line[4:].split("; "):
                self.world |= dict.fromkeys(points(part), part[0])
        elif m := re.fullmatch(r"(Board|Around it)[^:]*: ?(.*)", line):
            self.mapped &= m[1] != "Board"
            for part in re.sub("as last printed, then ?", "", m[2]).split("; "):
                self.paint(part)
        elif m := re.fullmatch(r"(s\d+) ([^=]*)(?:= ?(.*))?", line):
            if m[3] is not None:
                self.patterns[m[1]] = self.pattern(m[3])
            for part in m[2].split(", "):
                cells = self.coloured(self.patterns[m[1]], part[: part.index("at (")].strip())
                for corner in points(part):
                    self.stamp(cells, *corner)
        elif m := re.fullmatch(r"(\S) = ?(.*)", line):
            cells = self.pattern(m[2])
            assert np.array_equal(self.patterns.setdefault(m[1], cells), cells), f"{m[1]} changed"
        elif line == "The board is as last printed.":
            self.mapped = False
        elif line == "The map is as last printed.":
            self.left = self.first[1]
        else:
            assert line.startswith(("Mixed tiles", "Shapes", "The board again")), line

    def note(self, tiles):
        self.world |= {place: symbol for place, symbol in tiles if symbol != "."}

    def begin(self, pitch, first, cell, window, whole_map):
        self.pitch, self.first, self.cell, self.window = pitch, first, cell, window
        self.left, self.mapped = first[1], True
        if whole_map:
            self.lines = self.lines[2 if self.is_ruler(self.lines[1]) else 1 :]
            rows = []
            while self.lines and re.fullmatch(r" *-?\d+(-\d+)? \S+", self.lines[0]):
                rows.append(self.lines.pop(0))
            self.whole_map = True
            for row in rows:
                self.take(row)
        self.whole_map = False

    def is_ruler(self, line):
        return re.fullmatch(r" +\d+", line)

    def coloured(self, pattern, letters):
        cells = pattern.copy()
        if letters:
            colours = dict.fromkeys(pattern[pattern >= 0].tolist())
            for old, new in zip(colours, letters.split("+"), strict=True):
                cells[pattern == old] = self.symbols.index(new)
        return cells

    def pattern(self, words):
        if m := re.fullmatch(r"corners of (\d+)x(\d+), mirroring (.*)", words):
            corner, cells = self.pattern(m[3]), np.full((int(m[1]), int(m[2])), -1)
            for view in cells, cells[::-1], cells[:, ::-1], cells[::-1, ::-1]:
                view[: len(corner), : corner.shape[1]] = corner
            return cells
        name, _, rest = words.partition(" ")
        if rest in TURNS:
            return TURNS[rest](self.patterns[name])
        if rest.startswith("with "):
            old = self.patterns[name]
            cells = old.copy()
            for new, was in re.findall(r"(\S) for (\S)", rest):
                cells[old == self.symbols.index(was)] = self.symbols.index(new)
            return cells
        scale, words = re.fullmatch(r"(?:in (\d+)x\d+ blocks ?)?(.*)", words).groups()
        rows = words.split()
        while not words and self.lines and " " not in self.lines[0]:
            rows.append(self.lines.pop(0))
        rows = [row.partition("*") for row in rows]
        rows = [row for row, _, count in rows for _ in range(int(count or 1))]
        width = max(map(len, rows))
        cells = np.array([[self.symbols.find(s) for s in row.ljust(width, ".")] for row in rows])
        return cells.repeat(int(scale or 1), 0).repeat(int(scale or 1), 1)

    def paint(self, part):
        if m := re.fullmatch(r"all (\S)", part):
            self.canvas[:] = self.symbols.index(m[1])
        elif m := re.fullmatch(rf"(row|col){RANGE} (\S)", part):
            first, last = ends(m[2], m[3])
            lines = self.canvas if m[1] == "row" else self.canvas.T
            lines[first : last + 1] = self.symbols.index(m[4])
        elif part:
            height, width, placed = re.match(r"(\d+)x(\d+) (.*)", part).groups()
            for each in placed.split(", "):
                cells = np.full((int(height), int(width)), self.symbols.index(each[0]))
                for corner in points(each):
                    self.stamp(cells, *corner)

    def stamp(self, cells, top, left, window=None):
        (first_row, last_row), (first_col, last_col) = window or ((0, 63), (0, 63))
        cells = cells[max(first_row - top, 0) :, max(first_col - left, 0) :]
        under = self.canvas[max(top, first_row) : last_row + 1, max(left, first_col) : last_col + 1]
        cells = cells[: under.shape[0], : under.shape[1]]
        np.copyto(under[: cells.shape[0], : cells.shape[1]], cells, where=cells >= 0)

    def draw_map(self):
        for row in range(self.first[0], self.last[0] + 1):
            for col in range(self.first[1], self.last[1] + 1):
                if (symbol := self.world.get((row, col), ".")) in "?.":
                    continue
                plain = self.symbols.find(symbol)
                cells = self.patterns[symbol] if plain < 0 else np.full(self.pitch, plain)
                top, left = np.subtract((row, col), self.first) * self.pitch + self.cell
                self.stamp(cells, top, left, self.window)
