"""The sixteen colours. A colour's index is its value in a grid."""

from typing import NamedTuple


class Colour(NamedTuple):
    letter: str
    name: str
    rgb: tuple[int, int, int]


# Each letter is its colour's initial (K is black, as in print).
PALETTE = (
    Colour("W", "white", (0xFF, 0xFF, 0xFF)),
    Colour("S", "silver", (0xCC, 0xCC, 0xCC)),
    Colour("A", "ash grey", (0x99, 0x99, 0x99)),
    Colour("D", "dark grey", (0x66, 0x66, 0x66)),
    Colour("C", "charcoal", (0x33, 0x33, 0x33)),
    Colour("K", "black", (0x00, 0x00, 0x00)),
    Colour("F", "fuchsia", (0xE5, 0x3A, 0xA3)),
    Colour("P", "pink", (0xFF, 0x7B, 0xCC)),
    Colour("R", "red", (0xF9, 0x3C, 0x31)),
    Colour("B", "blue", (0x1E, 0x93, 0xFF)),
    Colour("L", "light blue", (0x88, 0xD8, 0xF1)),
    Colour("Y", "yellow", (0xFF, 0xDC, 0x00)),
    Colour("O", "orange", (0xFF, 0x85, 0x1B)),
    Colour("M", "maroon", (0x92, 0x12, 0x31)),
    Colour("G", "green", (0x4F, 0xCC, 0x30)),
    Colour("V", "violet", (0xA3, 0x56, 0xD6)),
)
BLACK = 5

# The two ways to spell a board, one character a cell.
LETTERS = "".join(colour.letter for colour in PALETTE)
DIGITS = "0123456789abcdef"
