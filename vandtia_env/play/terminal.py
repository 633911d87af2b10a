"""Playing in the terminal: a table as text, and typed moves."""

import sys
import time
from collections.abc import Callable

from vandtia_env.agents.base import Agent
from vandtia_env.display.text import show, table_as_text
from vandtia_env.display.words import Narrator
from vandtia_env.errors import InputError
from vandtia_env.games.shared.notation import read_cards
from vandtia_env.play.advice import advice_as_text
from vandtia_env.play.sitting import Sitting

SECONDS_A_MOVE = 0.7


def play_in_terminal(sitting: Sitting, adviser: Callable[[], Agent], language: str) -> None:
    """Play until the game ends, or the person leaves it."""
    show(Narrator(sitting.scene(), language).word("how to type"))
    while not sitting.is_over:
        if not sitting.is_persons_turn:
            time.sleep(SECONDS_A_MOVE * sys.stdout.isatty())
            sitting.let_opponent_play()
        elif not _ask(sitting, adviser, language):
            return
        scene = sitting.scene()
        if not sitting.tabletop.is_private:  # A set is told when it is complete.
            show(Narrator(scene, language).tell(scene.events))
    show("\n" + table_as_text(sitting.scene(), language))


def _ask(sitting: Sitting, adviser: Callable[[], Agent], language: str) -> bool:
    """Ask until the person has moved. False if they leave instead."""
    scene, legal = sitting.scene(), sitting.legal_moves()
    moves = Narrator(scene, language).word("moves", moves=", ".join(legal))
    show(f"\n{table_as_text(scene, language)}\n{moves}")
    while True:
        try:
            answer = input("> ").strip()
        except (EOFError, KeyboardInterrupt):
            return False
        except UnicodeDecodeError:
            continue
        try:
            if answer.lower() in ("quit", "sluta"):
                return False
            if answer.lower() in ("hint", "tips"):
                show(advice_as_text(sitting.hint(adviser())))
            elif answer or len(legal) == 1:
                sitting.play(answer or legal[0], read_cards(answer))
                return True
            else:
                show(moves)
        except InputError as mistake:
            show(str(mistake))
