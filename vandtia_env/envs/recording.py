"""Making records. A game keeps only its opening and its moves; the rest is found by replay."""

from collections.abc import Iterable, Sequence

import numpy as np

from vandtia_env.engine.game import Game
from vandtia_env.engine.options import Options
from vandtia_env.engine.state import FORFEITED
from vandtia_env.envs.core.single import SingleGame
from vandtia_env.envs.records import ENDINGS, Record, Result
from vandtia_env.errors import RecordError, brief


def record_of(playing: SingleGame, agents: Sequence[str]) -> Record:
    """The record of a game so far. `agents` names its players, by seat."""
    game, options = playing.game, playing.options
    if isinstance(agents, str) or len(agents) != options.players:
        raise RecordError(f"a record needs a list of {options.players} names, not {brief(agents)}")
    again = playing.rewound()
    start, shuffles = again.position(), []
    for number, action in enumerate(playing.actions, 1):
        rng = again.rng
        again.play(action)
        if again.rng != rng:
            now = again.position()
            cards = {"pile": now["pile"], "stock": now["stock"]}
            shuffles.append(cards | {"after": number, "hands": [s["hand"] for s in now["seats"]]})
    if playing.status == FORFEITED:
        again.forfeit()

    # Every rule is stated, so that a change of a default cannot change the game.
    limits = {name: options.settings()[name] for name in ("decks", "max_moves")}
    data = {
        "game": game.name,
        "players": options.players,
        "rules": options.model_dump(exclude={"players"}) | limits,
        "agents": [str(name).encode(errors="replace").decode() for name in agents],
        "result": result_of(again),
        "start": start,
        "moves": [game.moves[action] for action in playing.actions],
        "shuffles": shuffles,
    }
    return Record.parse(data, RecordError, "record")


def record_deal(
    game: Game,
    options: Options,
    agents: Sequence[str],
    seed: int,
    actions: Iterable[int],
    *,
    skips_forced: bool = False,
) -> Record:
    """The record of the first game that `ManyGames` deals from `seed`, one of its seed words.

    With `skips_forced`, `actions` lacks the moves that the engine made under `SKIP_FORCED`.
    """
    playing = SingleGame(game, options)
    playing.start_from(seed)
    for action in actions:
        playing.play(action)
        while skips_forced and np.count_nonzero(playing.mask) == 1:
            playing.play(playing.mask.argmax())
    return record_of(playing, agents)


def result_of(playing: SingleGame) -> Result:
    """How a game stands, if none of its rewards have been collected. This collects them."""
    rewards = [round(reward, 6) + 0.0 for reward in playing.collect_rewards()]
    return Result(ending=ENDINGS[playing.status], winners=playing.winners, rewards=rewards)
