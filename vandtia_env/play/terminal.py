"""The terminal: playing with typed moves, and stepping through a record."""

import re
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from vandtia_env.agents.base import Agent
from vandtia_env.display.text import as_text, cards_as_text, scores_as_text, show
from vandtia_env.display.words import Narrator, phrase
from vandtia_env.engine.positions import capitals, rank_of, read_cards
from vandtia_env.engine.presenter import Scene
from vandtia_env.engine.typed_moves import read_move
from vandtia_env.errors import InputError, RecordError, UnknownMoveError, brief
from vandtia_env.play.advice import advice_as_text, hint
from vandtia_env.play.sitting import Sitting
from vandtia_env.support.user_code import is_from_user_code, own_traceback

SECONDS_A_MOVE = 0.7


def play_in_terminal(sitting: Sitting, adviser: Callable[[], Agent], language: str) -> None:
    """Play until the game ends, or the person leaves it."""
    says = Narrator(sitting.scene(), language)
    show("\n".join(filter(None, [says.word("how to type"), says.tell(says.scene.events)])))
    while not sitting.is_over:
        if not sitting.is_persons_turn:
            time.sleep(SECONDS_A_MOVE * sys.stdout.isatty())
            sitting.let_opponent_play()
        elif not _Prompt(sitting, language).ask(adviser):
            return
        scene = sitting.scene()
        if showdown := sitting.spectator.showdown(scene.viewer):
            show(Narrator(showdown, language).tell(showdown.events))
            show(f"\n{cards_as_text(showdown, language)}\n")
        if not sitting.spectator.presenter.is_private:  # A set is told when it is complete.
            show(Narrator(scene, language).tell(scene.events))
    show("\n" + cards_as_text(sitting.scene(), language))


def save_or_print(sitting: Sitting, folder: Path) -> None:
    try:
        print(f"Saved {sitting.save_in(folder)}", file=sys.stderr)
    except RecordError as fault:
        print(sitting.record().to_json())
        raise RecordError(f"{fault}; the record is printed above instead") from None


def step_through(moments: Iterable[list[Scene]], first: int, moves: int, language: str) -> None:
    """Show the scenes of each move from the `first`, and wait for a person who is there."""
    waits = sys.stdin.isatty() and sys.stdout.isatty()
    for number, scenes in enumerate(moments, first):
        if waits and number > first:
            try:
                answer = input(phrase("step on", language)).strip().lower()
            except EOFError:
                return
            if answer.startswith(("q", "sluta")):
                return
            waits = not answer.startswith("a")
        show(f"[{number}/{moves}] " + "".join(f"{as_text(scene, language)}\n" for scene in scenes))


class _Prompt:
    """One turn of the person's."""

    def __init__(self, sitting: Sitting, language: str) -> None:
        self.sitting, self.language = sitting, language
        self.scene, self.legal = sitting.scene(), sitting.legal_moves()
        self.says = Narrator(self.scene, language)
        self.choices = ", ".join(map(self.says.typed, self.legal))

    def ask(self, adviser: Callable[[], Agent]) -> bool:
        """Ask until the person has moved. False if they leave instead."""
        moves = self.says.word("moves", moves=self.choices)
        show(f"\n{cards_as_text(self.scene, self.language)}\n{moves}")
        while True:
            try:
                answer = input("> ").strip()
            except (EOFError, KeyboardInterrupt):
                return False
            except UnicodeDecodeError:
                continue
            command = capitals(answer)
            if command in ("QUIT", "SLUTA", "AVSLUTA"):
                return False
            if command in ("HINT", "TIPS"):
                show(self._hint(adviser))
            elif command in ("SCORES", "POANG") and self.scene.seats[0].score is not None:
                show(scores_as_text(self.scene, self.language))
            elif not answer and len(self.legal) > 1:
                show(moves)
            elif refusal := self._play(answer or self.legal[0]):
                show(refusal)
            else:
                return True

    def _hint(self, adviser: Callable[[], Agent]) -> str:
        try:
            advice = hint(adviser(), self.sitting.playing)
            return advice_as_text(advice, self.sitting.options, self.language, self.says.typed)
        except Exception as fault:  # An adviser that fails must not end the game.
            if is_from_user_code(fault):
                return own_traceback(fault)
            if isinstance(fault, InputError):
                return str(fault)
            raise

    def _play(self, answer: str) -> str:
        """Make the move, or else say why not."""
        game = self.sitting.game
        try:
            name = game.moves[read_move(game, self._without_names(answer))]
        except UnknownMoveError as mistake:
            text = brief(answer)
            return self.says.word("no move", cause=mistake, text=text, moves=self.choices)
        if name in self.legal:
            self.sitting.play(name, read_cards(answer))
            return ""
        offer, seat = partial(game.presenter.offer, self.scene), self.scene.seats[self.sitting.seat]
        wanted = offer(name).card
        held = [card for card in seat.hand + seat.up if wanted in (card, rank_of(card))]
        reason = self.says.why_not(held[0], list(map(offer, self.legal))) if held else ""
        refusal = self.says.word("illegal", move=self.says.typed(name), moves=self.choices)
        return f"{reason} {refusal}".lstrip()

    def _without_names(self, answer: str) -> str:
        """`stack 7 on greedy` as `stack 7 on +1`."""
        players = len(self.scene.seats)
        for steps in range(1, players):
            name = re.escape(capitals(self.says.who((self.sitting.seat + steps) % players)))
            if named := re.fullmatch(rf"(.+ (?:ON|HOS|PA)) {name}", capitals(answer)):
                return f"{named[1]} +{steps}"
        return answer
