"""The faces and the back of the cards. Pictures and the browser table share them.

Lengths are in units of which a card is 100 wide and 140 high.
"""

import unicodedata
from functools import cache, lru_cache
from math import cos, pi, sin

from PIL import Image, ImageDraw, ImageFont

from vandtia_env.display.words import SYMBOLS, rank_name
from vandtia_env.engine.positions import JOKER, RANKS, SUITS, UNSEEN, rank_of

Points = list[tuple[float, float]]

WIDTH, HEIGHT = 100, 140
INDEX_WIDTH, INDEX_HEIGHT = 27, 50
"""The corner that must stay uncovered for a card to be read."""

PAPER, INK, RED, BLUE, GOLD = "#fffdf7", "#1c2029", "#c8202f", "#1d4f91", "#e9b93c"
_EDGE, _SKIN, _PANEL = "#9a9a94", "#f6d7b4", "#fbf1d5"
_SCALE = 4
_SMOOTHING = 3
_SIDE = 256
_TURN = [2 * pi * step / 120 for step in range(120)]
_DOTS, _RING = "\N{COMBINING DIAERESIS}", "\N{COMBINING RING ABOVE}"

_LEFT, _MIDDLE, _RIGHT = 36, 50, 64
_CORNERS: Points = [(_LEFT, 32), (_RIGHT, 32)]
_FOURS = [*_CORNERS, (_LEFT, 57), (_RIGHT, 57)]
_PIPS: dict[str, tuple[Points, Points]] = {
    "2": ([(_MIDDLE, 36)], []),
    "3": ([(_MIDDLE, 32)], [(_MIDDLE, 70)]),
    "4": (_CORNERS, []),
    "5": (_CORNERS, [(_MIDDLE, 70)]),
    "6": (_CORNERS, [(_LEFT, 70), (_RIGHT, 70)]),
    "7": (_CORNERS, [(_LEFT, 70), (_RIGHT, 70), (_MIDDLE, 51)]),
    "8": ([*_CORNERS, (_MIDDLE, 51)], [(_LEFT, 70), (_RIGHT, 70)]),
    "9": (_FOURS, [(_MIDDLE, 70)]),
    "10": ([*_FOURS, (_MIDDLE, 44.5)], []),
}
"""Those of the upper half, which the lower repeats; and those that stand alone."""


def _heart() -> Points:
    """From 0 to 1 each way: two round lobes, and sides that curve in towards the point."""
    lobe = [(0.745 + 0.255 * cos(a), 0.285 - 0.265 * sin(a)) for a in _TURN[55::-1]]
    steps = [step / 30 for step in range(1, 31)]
    side = [(1 - 0.5 * (2.2 * t**2 - 1.2 * t**3), 0.285 + 0.715 * t) for t in steps]
    half = [(0.5, 0.24), *lobe, *side]
    return half + [(1 - x, y) for x, y in reversed(half)]


def _stem() -> Points:
    half = [(0.52 + 0.19 * (step / 12) ** 2.6, 0.55 + 0.45 * step / 12) for step in range(13)]
    return half + [(1 - x, y) for x, y in reversed(half)]


def _circle(x: float, y: float, radius: float) -> Points:
    return [(x + radius * cos(a), y + radius * sin(a)) for a in _TURN]


def _outlines(suit: str) -> list[Points]:
    def pointed(value: float) -> float:
        return value * abs(value) ** 1.3

    if suit == "H":
        return [[(0.03 + 0.94 * x, y) for x, y in _heart()]]
    if suit == "S":
        return [[(0.05 + 0.9 * x, 0.84 * (1 - y)) for x, y in _heart()], _stem()]
    if suit == "D":
        return [[(0.5 + 0.42 * pointed(cos(a)), 0.5 + 0.5 * pointed(sin(a))) for a in _TURN]]
    leaves = [(0.5, 0.235, 0.23), (0.245, 0.59, 0.23), (0.755, 0.59, 0.23), (0.5, 0.52, 0.12)]
    return [*(_circle(*leaf) for leaf in leaves), _stem()]


@cache
def suit_sign(suit: str, size: int) -> Image.Image:
    """A square mask."""
    mask = Image.new("L", (_SIDE, _SIDE))
    for outline in _outlines(suit):
        ImageDraw.Draw(mask).polygon([(x * (_SIDE - 1), y * (_SIDE - 1)) for x, y in outline], 255)
    return mask.resize((size, size), Image.Resampling.LANCZOS)


@lru_cache(maxsize=512)
def lettering(text: str, size: int, weight: float = 0.01) -> Image.Image:
    """A mask of one line of text, with its baseline `size` below the top.

    Pillow's own font lacks the suits and å, ä and ö, so those signs and marks are drawn here.
    """
    em = size * _SMOOTHING
    font, stroke = ImageFont.load_default(em), round(weight * em)
    letters = unicodedata.normalize("NFD", text)
    mask = Image.new("L", (em * (len(letters) + 1), round(1.3 * size) * _SMOOTHING))
    pen, x, middle, top = ImageDraw.Draw(mask), float(stroke), 0.0, 0.0
    for letter in letters:
        if letter in SYMBOLS:
            sign = suit_sign(SUITS[SYMBOLS.index(letter)], round(0.74 * em))
            mask.paste(255, (round(x + 0.04 * em), em - sign.height + stroke), sign)
            x += 0.82 * em
        elif letter == _DOTS:
            for side in (-0.12, 0.12):
                pen.polygon(_circle(middle + side * em, top, 0.055 * em + stroke), 255)
        elif letter == _RING:
            pen.line(_circle(middle, top - 0.03 * em, 0.08 * em), 255, round(0.05 * em) + stroke)
        elif not unicodedata.combining(letter):
            pen.text((x, em), letter, 255, font, anchor="ls", stroke_width=stroke)
            width = font.getlength(letter)
            middle, top = x + width / 2, em * (0.16 if letter.isupper() else 0.33)
            x += width + stroke
    width = (round(x) + stroke) // _SMOOTHING + 1
    return mask.crop((0, 0, width * _SMOOTHING, mask.height)).reduce(_SMOOTHING)


class _Layer:
    """A transparent card to draw on."""

    def __init__(self) -> None:
        self.image = Image.new("RGBA", (WIDTH * _SCALE, HEIGHT * _SCALE), (255, 255, 255, 0))
        self._pen = ImageDraw.Draw(self.image)

    def box(self, x: float, y: float, radius: float, fill: str | None, edge: str) -> None:
        """A rounded rectangle, `x` and `y` in from each side."""
        corners = (x * _SCALE, y * _SCALE, (WIDTH - x) * _SCALE - 1, (HEIGHT - y) * _SCALE - 1)
        self._pen.rounded_rectangle(corners, radius * _SCALE, fill, edge, _SCALE)

    def shape(self, fill: str, *xy: float) -> None:
        self._pen.polygon([part * _SCALE for part in xy], fill, INK, _SCALE // 2)

    def oval(self, fill: str, x: float, y: float, half_width: float, half_height: float) -> None:
        corners = (x - half_width, y - half_height, x + half_width, y + half_height)
        self._pen.ellipse([part * _SCALE for part in corners], fill, INK, _SCALE // 2)

    def stamp(self, mask: Image.Image, colour: str, x: float, y: float) -> None:
        """Print `mask` with its middle at a point."""
        corner = (round(x * _SCALE - mask.width / 2), round(y * _SCALE - mask.height / 2))
        self._pen.bitmap(corner, mask, colour)

    def sign(self, suit: str, colour: str, x: float, y: float, size: float) -> None:
        self.stamp(suit_sign(suit, round(size * _SCALE)), colour, x, y)

    def word(self, text: str, colour: str, x: float, y: float, size: int, widest: int) -> None:
        mask = lettering(text, size * _SCALE, 0.028)
        self.stamp(mask.resize((min(mask.width, widest * _SCALE), mask.height)), colour, x, y)

    def add_both_ways(self, half: "_Layer") -> None:
        self.image.alpha_composite(half.image)
        self.image.alpha_composite(half.image.rotate(180))


@lru_cache(maxsize=1024)
def card_image(card: str, width: int, language: str = "en") -> Image.Image:
    """A card such as `10H`, `X` or `?`, with transparent corners."""
    drawing = _drawing(card, rank_name(rank_of(card), language))
    return drawing.resize((width, round(width * HEIGHT / WIDTH)), Image.Resampling.LANCZOS)


def card_sheet(width: int, language: str = "en") -> Image.Image:
    """All cards: a row for each suit and a column for each rank, then the joker and the back."""
    rows = [[rank + suit for rank in RANKS[:-1]] + [JOKER, UNSEEN] for suit in SUITS]
    height = card_image(UNSEEN, width).height
    sheet = Image.new("RGB", (width * len(rows[0]), height * len(rows)), PAPER)
    for y, row in enumerate(rows):
        for x, card in enumerate(row):
            face = card_image(card, width, language)
            sheet.paste(face, (x * width, y * height), face)
    return sheet


@cache
def _drawing(card: str, index: str) -> Image.Image:
    whole, half = _Layer(), _Layer()
    whole.box(0, 0, 8, PAPER, _EDGE)
    if card == UNSEEN:
        _back(whole)
    elif card == JOKER:
        _joker(whole, half)
    else:
        _face(whole, half, rank_of(card), card[-1], index)
    whole.add_both_ways(half)
    return whole.image.reduce(2)


def _face(whole: _Layer, half: _Layer, rank: str, suit: str, index: str) -> None:
    colour = RED if suit in "DH" else INK
    half.word(index, colour, 14, 15.5, 27, widest=23)
    half.sign(suit, colour, 14, 39.5, 15)
    if rank == "A":
        whole.sign(suit, colour, _MIDDLE, 70, 44)
    elif rank in _PIPS:
        repeated, alone = _PIPS[rank]
        size = 24 if rank in "23" else 18 if rank in ("9", "10") else 20
        for layer, places in ((half, repeated), (whole, alone)):
            for x, y in places:
                layer.sign(suit, colour, x, y, size)
    else:
        whole.box(28, 14, 2, _PANEL, BLUE)
        _court(half, rank, suit, robe=RED if colour == RED else BLUE)


def _court(half: _Layer, rank: str, suit: str, robe: str) -> None:
    """The upper half of a king, a queen or a knave."""
    other = BLUE if robe == RED else RED
    hair = {"K": "#e8e4da", "Q": GOLD, "J": "#8a5a2b"}[rank]
    half.oval(hair, 50, 43 if rank == "Q" else 39, 12, 14 if rank == "Q" else 9.5)
    half.shape(robe, 29, 70, 29, 59, 42, 50, 58, 50, 71, 59, 71, 70)
    half.shape(GOLD, 38, 52.5, 42, 50, 58, 50, 62, 52.5, 54, 70, 46, 70)
    half.shape(other, 43, 50, 57, 50, 50, 68)
    for x in (36, 64):
        half.sign(suit, PAPER, x, 64, 8)
    half.oval(_SKIN, 50, 40, 8.5, 11)
    if rank == "K":
        half.shape(hair, 41.5, 42, 46, 45, 50, 43.5, 54, 45, 58.5, 42, 57, 51, 50, 58, 43, 51)
        half.shape(GOLD, 40, 33, 37, 19, 44, 26, 50, 17, 56, 26, 63, 19, 60, 33)
        half.oval(other, 50, 29, 2, 2)
    elif rank == "Q":
        half.shape(other, 41, 32.5, 39, 24, 45, 27, 50, 21, 55, 27, 61, 24, 59, 32.5)
        for x, y in ((39, 23), (50, 20), (61, 23)):
            half.oval(PAPER, x, y, 2, 2)
    else:
        half.shape(GOLD, 54, 27, 60, 18, 68, 17, 64, 24)
        half.shape(other, 36, 32, 41, 24, 56, 23, 63, 29, 60, 33, 41, 34)
    for eye in (46.5, 53.5):
        half.oval(INK, eye, 38.5, 1, 1.1)
    half.shape(RED, 47.5, 46, 52.5, 46, 50, 47.8)


def _joker(whole: _Layer, half: _Layer) -> None:
    for row, letter in enumerate("JOKER"):
        half.word(letter, RED, 13, 11 + 13 * row, 15, widest=20)
    whole.shape(BLUE, 50, 78, 27, 94, 39, 94, 38, 106, 50, 97, 62, 106, 61, 94, 73, 94)
    whole.oval(_SKIN, 50, 74, 13, 15)
    whole.shape(RED, 37, 66, 33, 54, 26, 56, 32, 44, 44, 50, 50, 64)
    whole.shape(BLUE, 63, 66, 67, 54, 74, 56, 68, 44, 56, 50, 50, 64)
    whole.shape(GOLD, 42, 65, 44, 48, 50, 34, 56, 48, 58, 65)
    for x, y in ((26, 58), (50, 32), (74, 58)):
        whole.oval(GOLD, x, y, 3, 3)
    for x in (45, 55):
        whole.oval(INK, x, 72, 1.4, 1.6)
    whole.shape(RED, 43, 79, 50, 81, 57, 79, 53, 84.5, 47, 84.5)


def _back(whole: _Layer) -> None:
    whole.box(5, 5, 4, BLUE, BLUE)
    for row in range(13):
        for x in range(18 + 8 * (row % 2), 86, 16):
            whole.sign("D", "#4577b8", x, 19 + 8.5 * row, 13)
    whole.box(9, 9, 2, None, GOLD)
    whole.sign("D", BLUE, _MIDDLE, 70, 62)
    whole.sign("D", GOLD, _MIDDLE, 70, 46)
    whole.sign("D", BLUE, _MIDDLE, 70, 34)
    whole.sign("D", GOLD, _MIDDLE, 70, 14)
