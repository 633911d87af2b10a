"""One game of a person against agents, wherever it is shown, and a record watched again."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

import numpy as np

from vandtia_env.agents.base import Agent
from vandtia_env.engine.game import Game
from vandtia_env.engine.presenter import Scene
from vandtia_env.engine.rng import Purpose, derive
from vandtia_env.engine.state import RUNNING, Options
from vandtia_env.engine.typed_moves import read_move
from vandtia_env.envs.records import Record, record_of
from vandtia_env.envs.rendering import Spectator
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import IllegalMoveError, RecordError
from vandtia_env.play.refusals import blaming
from vandtia_env.runner.opponents import reseeded
from vandtia_env.runner.single import SingleGame
from vandtia_env.support.files import save_new_file
from vandtia_env.support.schema import whole_number

PERSON = "you"
"""The person's name in a record."""


class Sitting:
    """`opponents` are in playing order from the seat after the person's. No `seat` draws one."""

    def __init__(
        self,
        game: Game,
        options: Options,
        opponents: Sequence[Agent],
        seat: int | None,
        seed: int | None,
    ) -> None:
        players = options.players
        if seed is None:
            seed = secrets.randbits(64)
        if seat is None:
            seat = derive(seed, Purpose.SEATS) % players
        self.game, self.options, self.seed = game, options, seed
        self.seat = whole_number("seat", seat, 0, players - 1)
        self.step = 0
        """Counts what the person has seen happen, and so betrays no private move."""
        self.moves: list[str] = []
        self.picked: dict[int, list[str]] = {}
        """By a move's index, the very cards that the person took for it."""
        self.opponents = reseeded(opponents, derive(seed, Purpose.AGENT))
        self.playing = SingleGame(game, options)
        self.playing.start(seed)
        from_person = [PERSON, *(opponent.name for opponent in opponents)]
        self._names = [from_person[number - seat] for number in range(players)]
        self.spectator = Spectator(self.playing, self._names, seat)

    @property
    def is_over(self) -> bool:
        return bool(self.playing.status != RUNNING)

    @property
    def is_persons_turn(self) -> bool:
        return not self.is_over and self.playing.turn == self.seat

    @property
    def opponent_on_turn(self) -> Agent:
        if self.is_over or self.is_persons_turn:
            raise IllegalMoveError("no opponent is on turn")
        return self.opponents[(self.playing.turn - self.seat - 1) % self.options.players]

    def scene(self) -> Scene:
        """What the person sees. At the end, all cards are turned over."""
        return self.spectator.scene(None if self.is_over else self.seat)

    def legal_moves(self) -> list[str]:
        legal = np.flatnonzero(self.playing.mask) if self.is_persons_turn else ()
        return [self.game.moves[action] for action in legal]

    def require_turn(self) -> None:
        if not self.is_persons_turn:
            raise IllegalMoveError("the game is over" if self.is_over else "it is not your turn")

    def play(self, text: str, picked: Sequence[str] = ()) -> None:
        """Make the person's move. `picked` are the very cards, where several would do."""
        self.require_turn()
        action, legal = read_move(self.game, text), self.legal_moves()
        if (name := self.game.moves[action]) not in legal:
            raise IllegalMoveError(f"{name} is not legal now; choose from {', '.join(legal)}")
        self._make(action, picked)

    def let_opponent_play(self) -> None:
        """One move by the agent on turn, with whatever it is then asked in private."""
        agent, step = self.opponent_on_turn, self.step
        while self.step == step:
            self._make(self.playing.ask(agent))

    def catch_up(self, moves: Sequence[str], picked: Mapping[int, Sequence[str]]) -> None:
        """Make the moves of an earlier sitting with the same seed.

        An agent that remembers is shown its turns again, though its answers do not count.
        """
        for index, move in enumerate(moves):
            if not self.is_persons_turn and (agent := self.opponent_on_turn).remembers:
                with blaming(agent.name):
                    self.playing.ask(agent)
            self._make(read_move(self.game, move), picked.get(index, ()))

    def record(self) -> Record:
        return record_of(self.playing, self._names)

    def file_stem(self) -> str:
        return f"{self.game.name}-{datetime.now():%Y-%m-%d-%H%M%S}"

    def save_in(self, folder: Path) -> Path:
        """Write the record under a name that no file has yet."""
        stem = self.file_stem()
        paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.json" for n in count(1))
        return save_new_file(paths, self.record().to_bytes(), RecordError)

    def _make(self, action: int, picked: Sequence[str] = ()) -> None:
        is_persons = self.is_persons_turn
        try:
            self.playing.play(action)
        finally:  # A game's last move is made before an agent can fail to forget it.
            if len(self.playing.actions) > len(self.moves):
                if picked:
                    self.picked[len(self.moves)] = list(picked)
                self.moves.append(self.game.moves[action])
                self.spectator.follow(self.playing.events()[-1], picked)
                self.step += is_persons or self.is_over or not self.spectator.presenter.is_private


def person_in(replay: Replay) -> int | None:
    """The seat of the one person who played, if there is one."""
    return replay.agents.index(PERSON) if replay.agents.count(PERSON) == 1 else None


def watch(replay: Replay) -> Iterator[Spectator]:
    """One spectator, at the start and then after each move."""
    steps = replay.steps()
    playing, _ = next(steps)
    spectator = Spectator(playing, replay.agents, person_in(replay))
    for _ in replay.moves:
        yield spectator
        spectator.follow(next(steps)[1])
    if replay.result.ending == "forfeited":
        playing.forfeit()
    spectator.has_seen_all = True
    yield spectator
