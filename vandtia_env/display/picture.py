"""A scene as a picture, with the seats clockwise from the viewer's at the bottom; many as a GIF."""

from collections.abc import Sequence
from functools import cache
from io import BytesIO
from math import ceil
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from vandtia_env.display import cards
from vandtia_env.display.cards import GOLD, INK, PAPER, RED, card_image, lettering, suit_sign
from vandtia_env.display.words import Narrator
from vandtia_env.engine.positions import UNSEEN
from vandtia_env.engine.presenter import Scene, SeatScene

SIZE = WIDTH, HEIGHT = 1024, 736
MAX_FRAMES = 1_000
"""Pillow holds all frames at once, at 0.75 MB each."""

_BAR, _GAP, _NAME_LINE = 44, 10, 30
_ROW = (HEIGHT - 2 * _BAR - 4 * _GAP) // 3
_SIDE, _NARROW = 300, 400
_PANEL, _BAR_COLOUR, _FAINT = "#14503a", "#0c2c22", "#a9cfbd"
_TALL = cards.HEIGHT / cards.WIDTH
_LARGEST_CARD, _SMALLEST_CARD = 104, 16
_SHOWN_OF_PILE = 4
_PAUSE_AT_END = 4


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    def split(self, width: float) -> "tuple[Box, Box]":
        """The left part, and what remains after a gap."""
        rest = self._replace(x=self.x + width + _GAP, width=self.width - width - _GAP)
        return self._replace(width=width), rest


def as_picture(scene: Scene, language: str = "en") -> Image.Image:
    painter = _Painter(scene, language)
    players = len(scene.seats)
    if scene.view:
        painter.view()
    else:
        for steps, box in enumerate(_seat_boxes(players)):
            painter.seat(((scene.viewer or 0) + steps) % players, box)
        painter.middle()
    painter.captions()
    return painter.image


def _seat_boxes(players: int) -> list[Box]:
    top, middle, bottom = (_BAR + _GAP + row * (_ROW + _GAP) for row in range(3))

    def row_of(count: int, y: float) -> list[Box]:
        width = min(760, (WIDTH - _GAP) / count - _GAP)
        left = (WIDTH - count * (width + _GAP) + _GAP) / 2
        return [Box(left + k * (width + _GAP), y, width, _ROW) for k in range(count)]

    below = row_of(3 if players >= 7 else 1, bottom)
    sides = [Box(x, middle, _SIDE, _ROW) for x in (_GAP, WIDTH - _GAP - _SIDE)] * (players >= 4)
    above = row_of(players - len(below) - len(sides), top)
    own = len(below) // 2
    return [*below[own::-1], *sides[:1], *above, *sides[1:], *below[own + 1 :]]


@cache
def _felt() -> Image.Image:
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    light = 1 - 0.17 * (x * x + y * y)
    return Image.fromarray((light[..., None] * (34, 122, 86)).astype(np.uint8))


class _Painter:
    def __init__(self, scene: Scene, language: str) -> None:
        self.scene, self.says = scene, Narrator(scene, language)
        self.image = _felt().copy()
        self.pen = ImageDraw.Draw(self.image)

    def captions(self) -> None:
        self.pen.rectangle((0, 0, WIDTH, _BAR), _BAR_COLOUR)
        self.pen.rectangle((0, HEIGHT - _BAR, WIDTH, HEIGHT), _BAR_COLOUR)
        self.write(self.says.heading(), 16, 8, 21, PAPER, WIDTH / 3)
        self.write(self.says.status(), WIDTH - 16, 8, 21, GOLD, WIDTH * 0.6, align=1)
        last_move = self.says.tell(self.scene.events)
        self.write(last_move, WIDTH / 2, HEIGHT - _BAR + 9, 20, PAPER, WIDTH - 32, align=0.5)

    def view(self) -> None:
        lines = self.scene.view.splitlines()
        step = min(48, 3 * _ROW // len(lines))
        for k, line in enumerate(lines):
            self.write(line, 2 * _BAR, 2 * _BAR + k * step, step * 2 // 3, PAPER, WIDTH - 4 * _BAR)

    def seat(self, number: int, box: Box) -> None:
        scene, seat = self.scene, self.scene.seats[number]
        is_marked = number == scene.turn or number in scene.winners
        corners = (box.x, box.y, box.x + box.width, box.y + box.height)
        self.pen.rounded_rectangle(corners, 12, _PANEL, GOLD if is_marked else None, 3)
        name, colour, half = self.says.who(number), GOLD if is_marked else PAPER, box.width / 2 - 16
        self.write(name, box.x + 14, box.y + 6, 17, colour, half)
        rest = box.width - 40 - min(half, lettering(name, 17).width)
        is_counted = seat.score is not None and scene.turn is None
        held = [self.says.count(len(seat.hand))] if len(seat.hand) > 1 and not is_counted else []
        remarks = " · ".join(held + self.says.remarks(number))
        self.write(remarks, box.x + box.width - 14, box.y + 8, 15, _FAINT, rest, align=1)

        room = Box(box.x + 12, box.y + _NAME_LINE + 2, box.width - 24, box.height - _NAME_LINE - 12)
        if (seat.up or seat.down) and box.width > _NARROW:
            beside, room = room.split(min(0.42 * room.width, 270))
            self.tableau(seat, beside)
        elif seat.up or seat.down:
            above = room._replace(height=room.height / 2 - 3)
            room = above._replace(y=above.y + above.height + 6)
            down, up = above.split(0.36 * room.width)
            self.fan(seat.down, down, is_face_down=True)
            self.fan(seat.up, up)
        self.fan(seat.hand, room)

    def tableau(self, seat: SeatScene, box: Box) -> None:
        """The face-up cards lie on the face-down ones, low enough to leave their corners free."""
        width = int(min(box.width / 3 - 3, box.height / 2))
        lower = width * cards.INDEX_HEIGHT / cards.WIDTH + 2
        y = box.y + (box.height - width * _TALL - lower) / 2
        for k, card in enumerate(seat.down):
            self.card(card, box.x + k * (width + 3), y, width, is_face_down=True)
        step = min(width + 3, (box.width - width) / max(len(seat.up) - 1, 1))
        for k, card in enumerate(seat.up):
            self.card(card, box.x + k * step, y + lower, width)

    def fan(self, hand: list[str], box: Box, is_face_down: bool = False) -> None:
        """The cards as large as they can be with every corner showing, in as few rows as may be."""
        if not hand:
            return
        for width in range(int(min(_LARGEST_CARD, box.width / 1.8)), _SMALLEST_CARD - 1, -2):
            corner = width * cards.INDEX_WIDTH / cards.WIDTH
            lower = width * cards.INDEX_HEIGHT / cards.WIDTH
            rows = ceil(len(hand) / ((box.width - width) // corner + 1))
            height = width * _TALL + (rows - 1) * lower
            if height <= box.height:
                break
        columns = ceil(len(hand) / rows)
        step = min(0.72 * width, (box.width - width) / max(columns - 1, 1))
        x = box.x + (box.width - width - step * (columns - 1)) / 2
        y = box.y + (box.height - height) / 2
        for k, card in enumerate(hand):
            row, column = divmod(k, columns)
            self.card(card, x + step * column, y + lower * row, width, is_face_down)

    def middle(self) -> None:
        scene, width = self.scene, 96
        x, y = WIDTH / 2 - 184, HEIGHT / 2 - 84
        self.heap(x, y, width, "stock", len(scene.stock))
        for depth in reversed(range(min(3, len(scene.stock)))):
            self.card(scene.stock[0], x + 2 * depth, y + 2 * depth, width, is_face_down=True)

        shown, step = scene.pile[-_SHOWN_OF_PILE:], 29
        left = WIDTH / 2 + 16 - (width + step * max(len(shown) - 1, 0)) / 2
        self.heap(WIDTH / 2 + 16 - width / 2, y, width, "pile", len(scene.pile))
        for k, card in enumerate(shown):
            self.card(card, left + k * step, y, width)

        x = WIDTH / 2 + 120
        if scene.suit:
            self.pen.ellipse((x, y + 36, x + 62, y + 98), PAPER, GOLD, 3)
            colour = RED if scene.suit in "DH" else INK
            self.image.paste(colour, (int(x + 13), int(y + 49)), suit_sign(scene.suit, 36))
        if scene.owed:
            self.write(f"+{scene.owed}", x + 31, y + 36, 40, GOLD, 80, align=0.5)
            self.write(self.says.word("owed"), x + 31, y + 86, 16, _FAINT, 80, align=0.5)
            self.write(self.says.who(scene.debtor), x + 31, y + 14, 16, GOLD, 80, align=0.5)
        if scene.to_beat and scene.to_beat != scene.pile[-1]:
            label = f"{self.says.word('to beat')} {self.says.cards([scene.to_beat])}"
            self.write(label, x + 30, y + 12, 18, GOLD, 90, align=0.5)
        if scene.burned:
            self.card(UNSEEN, x, y + 50, 60, is_face_down=True)
            label = f"{self.says.word('burned')} {scene.burned}"
            self.write(label, x + 30, y + width * _TALL + 10, 16, _FAINT, 90, align=0.5)

    def heap(self, x: float, y: float, width: int, word: str, count: int) -> None:
        """The place of the stock or the pile, and its label."""
        if not count:
            self.pen.rounded_rectangle((x, y, x + width, y + width * _TALL), 8, None, _FAINT)
        label = f"{self.says.word(word)} {count}"
        self.write(label, x + width / 2, y + width * _TALL + 10, 16, _FAINT, width, align=0.5)

    def card(self, card: str, x: float, y: float, width: int, is_face_down: bool = False) -> None:
        """A card that lies face down, but that this viewer may see, is shown in shade."""
        face, corner = card_image(card, width, self.says.language), (round(x), round(y))
        shade = face.getchannel("A").point(lambda alpha: alpha // 3)
        self.image.paste("black", (corner[0] - 1, corner[1] + 2), shade)
        self.image.paste(face, corner, face)
        if is_face_down and card != UNSEEN:
            self.image.paste(cards.BLUE, corner, shade)

    def write(
        self, text: str, x: float, y: float, size: int, colour: str, room: float, align: float = 0
    ) -> None:
        """One line, made smaller if it is wider than `room`. `align` is 0 for left, 1 for right."""
        mask = lettering(text, size)
        if mask.width > room:
            smaller = lettering(text, max(8, int(size * room / mask.width)))
            mask, y = smaller, y + (mask.height - smaller.height) * 0.7
        self.image.paste(colour, (round(x - align * mask.width), round(y)), mask)


def as_gif(scenes: Sequence[Scene], seconds_each: float, language: str = "en") -> bytes:
    """All frames share one palette, so that each needs to hold only what has changed."""
    sample = as_picture(scenes[0], language)
    sample.paste(cards.card_sheet(WIDTH // 15), (0, 0))
    palette = sample.quantize(128)
    frames = [
        as_picture(scene, language).quantize(palette=palette, dither=Image.Dither.NONE)
        for scene in scenes
    ]
    pauses = [scene.phase == "showdown" for scene in scenes[:-1]] + [True]
    times = [round(1000 * seconds_each) * (_PAUSE_AT_END if pause else 1) for pause in pauses]
    file = BytesIO()
    frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0)
    return file.getvalue()
