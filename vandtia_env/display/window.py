"""A window that shows scenes as they come. It needs pygame."""

import os

import pygame

from vandtia_env.display.picture import SIZE, as_picture
from vandtia_env.engine.presenter import Scene


def has_screen() -> bool:
    """SDL falls back on an invisible screen, which counts only if the user has asked for it."""
    try:
        pygame.display.init()
    except pygame.error:
        return False
    is_invisible = pygame.display.get_driver() in ("offscreen", "dummy")
    return not is_invisible or bool(os.environ.get("SDL_VIDEODRIVER"))


class Window:
    def __init__(self, title: str, frames_a_second: float) -> None:
        self._frames_a_second = frames_a_second
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = pygame.Window(title, SIZE)

    def show(self, scene: Scene) -> None:
        """Wait until a frame is due, and show it. A window that a person has closed stays so."""
        closings = pygame.event.get(pygame.WINDOWCLOSE)
        pygame.event.clear()
        if any(event.window is self._window for event in closings):
            self.close()
        if self._window is None:
            return
        picture = pygame.image.frombytes(as_picture(scene).tobytes(), SIZE, "RGB")
        self._clock.tick(self._frames_a_second)
        self._window.get_surface().blit(picture, (0, 0))
        self._window.flip()

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
            self._window = None
