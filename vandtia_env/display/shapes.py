"""Suit signs and lettering, drawn so that they need no font of the system's."""

import unicodedata
from functools import cache, lru_cache
from math import cos, pi, sin

from PIL import Image, ImageDraw, ImageFont

from vandtia_env.display.words import SYMBOLS
from vandtia_env.games.shared.notation import SUITS

_SIDE = 256
_TURN = [2 * pi * step / 120 for step in range(120)]
_DOTS, _RING = "\N{COMBINING DIAERESIS}", "\N{COMBINING RING ABOVE}"
_SMOOTHING = 3

Points = list[tuple[float, float]]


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
