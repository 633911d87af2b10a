"""Scenes as an animated GIF."""

from collections.abc import Sequence
from io import BytesIO

from PIL import Image

from vandtia_env.display.cards import card_sheet
from vandtia_env.display.picture import WIDTH, as_picture
from vandtia_env.display.scene import Scene

MAX_FRAMES = 1_000
"""Pillow holds all frames at once, at 0.75 MB each."""

_PAUSE_AT_END = 4


def as_gif(scenes: Sequence[Scene], seconds_each: float, language: str = "en") -> bytes:
    """All frames share one palette, so that each needs to hold only what has changed."""
    sample = as_picture(scenes[0], language)
    sample.paste(card_sheet(WIDTH // 15), (0, 0))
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
