"""The PettingZoo AEC environment.

It makes the checks of PettingZoo's usual wrappers itself, since the wrappers would cost several
times as much as the game.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import AECEnv

from vandtia_env.engine.game import Game
from vandtia_env.engine.history import history_length
from vandtia_env.engine.kernels import seen_by
from vandtia_env.engine.positions import Position
from vandtia_env.engine.state import RUNNING, TRUNCATED
from vandtia_env.envs import rendering
from vandtia_env.envs.records import Record, record_of
from vandtia_env.errors import IllegalMoveError, NotResetError, OptionError, brief, unknown
from vandtia_env.runner.arguments import game_and_table, reset_options
from vandtia_env.runner.single import SingleGame

Observation = dict[str, NDArray[Any]]


class NamedPlayers:
    """What both PettingZoo environments tell of their game and of each player in it."""

    possible_agents: list[str]
    observation_spaces: dict[str, Any]
    action_spaces: "dict[str, spaces.Discrete[np.int64]]"
    _playing: SingleGame

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        return self.action_spaces[agent]

    def position(self) -> Position:
        """The whole position, as plain JSON data that `reset` takes."""
        return self._playing.position()

    def view(self, agent: str) -> Position:
        """The position, with `?` for every card that this player has not seen."""
        return self._playing.view(self._seat(agent))

    def history(self, agent: str) -> list[dict[str, Any]]:
        """All that this player has seen happen since the reset, oldest first."""
        return self._playing.history(self._seat(agent))

    def record(self, agents: Sequence[str] | None = None) -> Record:
        """The game so far, to save and replay. `agents` names the players, by seat."""
        return record_of(self._playing, self.possible_agents if agents is None else agents)

    def _seat(self, agent: str) -> int:
        if agent not in self.possible_agents:
            raise OptionError(unknown("player", agent, self.possible_agents))
        return self.possible_agents.index(agent)


class CardEnv(NamedPlayers, AECEnv):  # type: ignore[misc]
    """One game, in which `player_0`, `player_1`, ... take turns.

    `options` are `players`, `decks`, `max_moves` and the game's rules. An illegal action raises,
    or with `illegal="forfeit"` loses the game. `render_view` is `"all"`, a seat's number, or
    `"own"` for the seat on turn. With `history=N`, observations also hold the last N events.
    """

    metadata: dict[str, Any] = rendering.METADATA | {"is_parallelizable": False}
    terminations: dict[str, bool]
    truncations: dict[str, bool]

    def __init__(
        self,
        game: str | Game,
        *,
        render_mode: str | None = None,
        render_view: int | str = "all",
        illegal: str = "raise",
        history: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        game, self.options = game_and_table(game, options)
        self.game = game
        self.metadata = {"name": game.id} | CardEnv.metadata | self.metadata
        self.render_mode = rendering.checked_mode(render_mode, self.metadata)
        self.possible_agents = [f"player_{seat}" for seat in range(self.options.players)]
        self.agents: list[str] = []
        self._history = history_length(history)
        self.observation_spaces = {name: self._observation_space() for name in self.possible_agents}
        self.action_spaces = {
            name: spaces.Discrete(len(game.moves)) for name in self.possible_agents
        }
        self._state_has_hidden = game.version > 0 and game.hidden is not None
        highs = [game.layout.high] * self.options.players
        highs += [game.hidden_layout.high] if self._state_has_hidden else []
        self.state_space = spaces.Box(0, np.concatenate(highs), dtype=np.int8)
        self._playing = SingleGame(game, self.options, illegal)
        self._renderer = rendering.Renderer(self._playing, render_view)
        self._has_own_step = type(self).step is not CardEnv.step
        """A subclass's `step` may add to the rewards, or return without calling ours."""
        self._has_rewards = False
        self._has_stepped = False

    def _observation_space(self) -> spaces.Dict:
        parts: dict[str, Any] = {
            "observation": spaces.Box(0, self.game.layout.high, dtype=np.int8),
            "action_mask": spaces.Box(0, 1, (len(self.game.moves),), np.int8),
        }
        if self._history:
            parts["history"] = self.game.history.space(self._history)
        return spaces.Dict(**parts)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game, or start from `options["position"]`. Other keys are ignored."""
        self._playing.start(seed, reset_options(options).get("position"))
        self.agents = self.possible_agents.copy()
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._publish_results()
        self.agent_selection = self.possible_agents[self._playing.turn]
        self._has_stepped = True
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        if not self.agents:
            raise self._nobody_on_turn()
        playing, agent = self._playing, self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            if action is not None:
                raise IllegalMoveError(f"the game is over, so step takes None, not {brief(action)}")
            self._was_dead_step(None)
            self._has_stepped = True
            return
        has_rewards = playing.play(action)
        self._has_stepped = True
        self._cumulative_rewards[agent] = 0.0
        if has_rewards:
            self._publish_results()
        elif self._has_rewards or self._has_own_step:
            self.rewards, self._has_rewards = dict.fromkeys(self.agents, 0.0), False
        self.agent_selection = self.possible_agents[playing.turn]
        if self.render_mode == "human":
            self.render()

    def _publish_results(self) -> None:
        """Rewards, flags and infos change only when a deal ends, so only then are they rebuilt."""
        playing, names = self._playing, self.possible_agents
        self.rewards = dict(zip(names, playing.collect_rewards(), strict=True))
        self._has_rewards = any(self.rewards.values())
        self._accumulate_rewards()
        self.truncations = dict.fromkeys(names, playing.status == TRUNCATED)
        self.terminations = dict.fromkeys(names, playing.status not in (RUNNING, TRUNCATED))
        self.infos = {name: playing.info(seat) for seat, name in enumerate(names)}

    def _nobody_on_turn(self) -> NotResetError | IllegalMoveError:
        if not self._playing.is_started:
            return NotResetError()
        return IllegalMoveError("the game is over and every player has left; call reset")

    def observe(self, agent: str) -> Observation:
        playing = self._playing
        seen: Observation
        if self.agents and agent == self.possible_agents[playing.turn]:  # The usual case, quickly.
            seen = {"observation": playing.observation.copy(), "action_mask": playing.mask.copy()}
        else:
            observation, mask = playing.observe(self._seat(agent))
            seen = {"observation": observation, "action_mask": mask}
        if self._history:
            seen["history"] = playing.history_array(self._seat(agent), self._history)
        return seen

    def state(self) -> NDArray[np.int8]:
        """For centralised critics: the observations of all seats, and so every hand, in order.

        From `_v1` on, what is hidden from seat 0 follows, with the stock and the face-down cards.
        """
        parts = [self._playing.observe(seat)[0] for seat in range(self.options.players)]
        if self._state_has_hidden and self.game.hidden:
            parts.append(seen_by(self.game.hidden, self._playing.states, 0))
        return np.concatenate(parts)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise self._nobody_on_turn()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        if not self._playing.is_started:
            raise NotResetError
        self._has_stepped = True
        return self._turns(int(min(max_iter, sys.maxsize)))

    def _turns(self, most: int) -> Iterator[str]:
        for _ in repeat(None, most):  # Counting down from 2**63 in Python is slow.
            if not self.agents:
                return
            if not (self._has_stepped or self._has_own_step):
                raise RuntimeError("call step or reset in every round of a loop over agent_iter")
            self._has_stepped = False
            yield self.agent_selection

    def render(self) -> Any:
        names, pace = self.possible_agents, self.metadata["render_fps"]
        return self._renderer.render(self.render_mode, names, self._playing.turn, pace)

    def close(self) -> None:
        self._renderer.close()
