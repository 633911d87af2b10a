"""Training configs: TOML files, checked before anything starts. docs/training.md has the keys.

Only `load_config`, `Config(...)` and `replace` import a game that is named as code, and they import
nothing else. `Config.parse` imports nothing, and is the way to read what a run has stored.
"""

import math
import os
import re
from collections import ChainMap, defaultdict
from collections.abc import Mapping
from itertools import pairwise, product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vandtia_env.agents.checkpoint import Widths
from vandtia_env.engine.game import (
    Game,
    default_game,
    find_game,
    game_names,
    imported_game,
    versions_of,
)
from vandtia_env.engine.state import Options
from vandtia_env.errors import ConfigError, InputError, OptionError, unknown
from vandtia_env.learning import references
from vandtia_env.learning.references import AgentReference, FunctionReference, label
from vandtia_env.support.files import read_toml
from vandtia_env.support.schema import AnyCase, Real, Schema, Whole, plain_name, refuse_newer

FORMAT_VERSION = 1
BUDGETS = ("minutes", "steps")
SELF, POOL = "self", "pool"
"""The opponents that are no agent's name: the policy being trained, and its past selves."""

MAX_PARAMETERS = 100_000_000
MAX_DECISIONS_A_ROLLOUT = 2**24
MAX_TABLES = 20_000

_LONG_VALUE = 100
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_FORMER_KEYS = {"whim": "epsilon"}


def standard_key(key: object) -> str:
    name = plain_name(key)
    return _FORMER_KEYS.get(name, name)


def _standard_keys(table: Any) -> Any:
    """What is no table is left for its field's own check."""
    if not isinstance(table, Mapping):
        return table
    named: dict[str, Any] = {}
    for key, value in table.items():
        if (name := standard_key(key)) in named:
            raise ConfigError(f"{name} is given twice")
        named[name] = value
    return named


def _fits_float32(number: float) -> float:
    if number > _LARGEST_FLOAT32:
        raise ValueError(f"should be at most {_LARGEST_FLOAT32:.2g} (float32), not {number:g}")
    return number


def _listed(value: object) -> object:
    """One value stands for a list of one. None becomes text, as TOML has no null."""
    values = value if isinstance(value, list | tuple) else [value]
    return ["none" if item is None else item for item in values]


Float32 = Annotated[Real, AfterValidator(_fits_float32)]
Choices = Annotated[list[bool | int | str], BeforeValidator(_listed), Field(min_length=1)]
"""One value, or a list from which each game draws one."""
Variant = Annotated[dict[str, bool | int | str], BeforeValidator(_standard_keys)]
"""Rules that go together."""


class NetworkSettings(Schema):
    hidden: Annotated[Widths, BeforeValidator(_listed)] = [128, 64]
    activation: AnyCase[Literal["relu", "tanh"]] = "relu"
    module: FunctionReference = None
    features: bool = True
    temperature: Real = Field(default=0.5, ge=0, le=100)
    epsilon: Real = Field(default=0.003, ge=0, le=1)

    _former_keys = model_validator(mode="before")(_standard_keys)

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if sum(map(math.prod, pairwise(self.hidden))) > MAX_PARAMETERS:
            raise ValueError(f"hidden is past the limit of {MAX_PARAMETERS:,} weights")
        return self


class PPOSettings(Schema):
    games: Whole = Field(default=512, ge=1, le=2**20)
    rollout: Whole = Field(default=96, ge=16, le=2**16)
    minibatch: Whole = Field(default=4096, ge=2, lt=2**63)
    overlap: bool = False
    epochs: Whole = Field(default=1, ge=1, le=1_000)
    learning_rate: Float32 = Field(default=3e-3, gt=0)
    muon_rate: Float32 = Field(default=8e-3, gt=0)
    weight_decay: Float32 = Field(default=0.0, ge=0)
    entropy: Float32 = Field(default=0.03, ge=0)
    entropy_fade: Real = Field(default=0.0, ge=0, le=1)
    magnet: Float32 | None = Field(default=None, ge=0)
    clip: Float32 = Field(default=0.2, gt=0)
    gamma: Real = Field(default=1.0, ge=0, le=1)
    gae_lambda: Real = Field(default=0.7, ge=0, le=1)
    sample_share: Real = Field(default=1.0, gt=0, le=1)
    value_weight: Float32 = Field(default=0.5, ge=0)
    max_grad_norm: Float32 = Field(default=0.5, gt=0)
    endgame_share: Real = Field(default=0.0, ge=0, le=1)
    move_cost: Float32 = Field(default=0.003, ge=0)
    free_moves: Whole = Field(default=0, ge=0, le=10**7)
    move_limit: Whole = Field(default=1_000, ge=1, le=10**7)

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if self.games * self.rollout > MAX_DECISIONS_A_ROLLOUT:
            raise ValueError(f"games * rollout is past the limit of {MAX_DECISIONS_A_ROLLOUT:,}")
        return self


class FineTuningSettings(Schema):
    """How a run with `init` differs from one that starts from scratch."""

    rate_share: Real = Field(default=0.2, gt=0, le=1)
    entropy_share: Real = Field(default=0.25, ge=0, le=1)
    widen: Whole = Field(default=1, ge=1, le=64)
    warm_up: Whole = Field(default=8, ge=1, le=10**7)


class PoolSettings(Schema):
    size: Whole = Field(default=8, ge=1, le=1_000)
    every: Whole = Field(default=1_000_000, ge=1, lt=2**63)


class EvaluationSettings(Schema):
    against: AgentReference = "greedy"
    times: Whole = Field(default=10, ge=1, le=1_000)
    games: Whole = Field(default=2_000, ge=1, le=10**7)
    final_games: Whole = Field(default=20_000, ge=1, le=10**7)


class Config(Schema):
    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    game: str = Field(default_factory=default_game)
    players: Annotated[list[Whole], BeforeValidator(_listed)] = []
    seed: Whole = Field(default=0, ge=0, lt=2**63)
    algorithm: AnyCase[Literal["selfplay", "sb3"]] = "selfplay"
    init: AgentReference | None = None
    shaping: FunctionReference = None
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    steps: Whole | None = Field(default=None, ge=1, lt=2**63)
    snapshots: Whole = Field(default=0, ge=0, le=10_000)
    device: AnyCase[Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:[0-9]+)?)$")]] = "auto"
    threads: Whole | None = Field(default=None, ge=1, le=1_024)
    rules: Annotated[dict[str, Choices], BeforeValidator(_standard_keys)] = {}
    variants: list[Variant] = []
    rule_variety: Real = Field(default=1.0, ge=0, le=1)
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()
    fine_tuning: FineTuningSettings = FineTuningSettings()
    opponents: dict[AgentReference, Annotated[Real, Field(ge=0, le=10**9)]] = {SELF: 1.0}
    pool: PoolSettings = PoolSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    def __init__(self, **data: Any) -> None:
        super().__init__(**_with_game_imported(data))

    # Without this mark, pydantic would take what `parse` reads through `__init__` too.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @model_validator(mode="before")
    @classmethod
    def _with_dependent_defaults(cls, data: Any) -> Any:
        """The budget, the game's version, and stand-ins for what the game does not have."""
        if not _is_table(data):
            return data
        data = {name: _stated(value) for name, value in _standard_keys(data).items()}
        if not data.keys() & BUDGETS:
            data["minutes"] = 3
        rules, network, evaluation = (data.get(k, {}) for k in ("rules", "network", "evaluation"))
        name, variants = data.get("game", default_game()), data.get("variants")
        if not (isinstance(name, str) and all(map(_is_table, (rules, network, evaluation)))):
            return data  # The fields' own checks name the fault.
        variants = filter(_is_table, variants) if isinstance(variants, list) else []
        try:
            game = find_game(name, ChainMap(rules, *variants))
        except OptionError as fault:
            raise OptionError(str(fault), keys=["game"]) from None
        if game.features is None:
            data["network"] = _standard_keys(network) | {"features": False}
        if (against := game.yardstick) != EvaluationSettings().against:
            data["evaluation"] = {"against": against} | _standard_keys(evaluation)
        return data | {"game": game.short_id}

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise ValueError("give the budget as minutes or as steps, not both")
        if not any(self.opponents.values()):
            raise ValueError("opponents: at least one share must be above 0")
        if "players" in self.rules or any("players" in variant for variant in self.variants):
            raise ValueError("players belongs at the top of the file, not in [rules] or variants")
        if self.algorithm == "sb3" and not (self.network.module is self.shaping is None):
            raise ValueError('an own network and shaping need algorithm = "selfplay"')
        if self.ppo.endgame_share and find_game(self.game).endgames is None:
            raise ValueError(f"ppo.endgame_share: {find_game(self.game).title} has no endgames")
        self.tables()
        return self

    def tables(self) -> list[Options]:
        """Every possible combination of variant, players and rules, with repeats.

        Evaluation uses the first.
        """
        choices: dict[str, list[Any]] = {"players": self.players} if self.players else {}
        choices |= self.rules
        if math.prod(map(len, choices.values())) * max(len(self.variants), 1) > MAX_TABLES:
            raise OptionError(f"players and rules make more than {MAX_TABLES:,} combinations")
        tables = []
        for variant in self.variants or [{}]:
            fixed = {rule: [value] * len(choices.get(rule, [0])) for rule, value in variant.items()}
            tables += _combinations(find_game(self.game), choices | fixed)
        return tables

    def code_names(self) -> set[str]:
        """What it names of a user's code, for a run to import."""
        agents = filter(references.is_code, (*self.opponents, self.evaluation.against))
        functions = self.network.module, self.shaping
        return {*agents, *(name for name in functions if isinstance(name, str))}

    def as_data(self) -> dict[str, Any]:
        """Every key with its value, as plain data that reads back."""
        data = self._with_references(label, label, label).model_dump(exclude_none=True)
        data["players"] = _single(self.players or [self.tables()[0].players])
        data["rules"] = {name: _single(values) for name, values in self.rules.items()}
        return data

    def without_folders(self) -> Self:
        """For an agent's file, which is shared: each path becomes a label with the file's name."""
        shortened = references.without_folders
        return self._with_references(shortened, shortened, shortened)

    def replace(self, **changes: Any) -> "Config":
        """A checked copy. None changes nothing, a dict is merged, and a budget replaces the old."""
        data = _stated(self)
        changes = {key: value for key, value in changes.items() if value is not None}
        if changes.keys() & BUDGETS:
            data = {key: value for key, value in data.items() if key not in BUDGETS}
        for key, value in _with_game_imported(changes).items():
            if _is_table(value) and _is_table(data.get(key)) and key != "opponents":
                value = data[key] | _standard_keys(value)
            data[key] = value
        return Config.parse(data, ConfigError)

    def found_from(self, folder: Path) -> Self:
        """With agents' names in their standard spelling, and files as found from `folder`."""
        game = find_game(self.game)
        return self._with_references(
            lambda opponent: references.resolved_agent(opponent, game, folder, [SELF, POOL]),
            lambda agent: references.resolved_agent(agent, game, folder),
            lambda function: references.resolved_function(function, folder),
        )

    def _with_references(self, opponent: Any, agent: Any, function: Any) -> Self:
        """A copy in which each reference has gone through the function for its kind."""
        shares: defaultdict[Any, float] = defaultdict(float)
        for name, share in self.opponents.items():
            shares[opponent(name)] += share
        module, against = self.network.module, self.evaluation.against
        return _updated(
            self,
            init=None if self.init is None else agent(self.init),
            shaping=None if self.shaping is None else function(self.shaping),
            opponents=dict(shares),
            network=_updated(self.network, module=None if module is None else function(module)),
            evaluation=_updated(self.evaluation, against=agent(against)),
        )


def load_config(name_or_path: str | os.PathLike[str]) -> Config:
    """Read a TOML file, a game's config of that name, or the default one for that game."""
    path = Path(os.path.expanduser(name_or_path))
    if os.path.isfile(path) or len(path.parts) != 1:
        return _read(path)
    name = plain_name(path.name).removesuffix(".toml")
    if versions_of(re.sub(r"_v\d+$", "", name)):
        return default_config(name)
    known: dict[str, Path] = {}
    # Loading a game takes time, and a config's name mostly starts with that of its game.
    for game in sorted(game_names(), key=lambda game: not name.startswith(game)):
        known |= {plain_name(file.stem): file for it in versions_of(game) for file in it.configs}
        if name in known:
            return _read(known[name])
    if path.suffix:
        return _read(path)
    names = [file.stem for file in known.values()]
    raise ConfigError(f"{unknown('config', str(path), names)} (nor is it a file)")


def default_config(name: str) -> Config:
    """The one of the game's configs that is named as it is, or else the defaults."""
    game = find_game(name)
    for path in game.configs:
        if plain_name(path.stem) == game.name:
            return _read(path, game=name)
    return Config.parse({"game": name}, ConfigError)


def read_data(path: Path) -> Any:
    """What a config's file holds, unchecked but for its format version."""
    data = read_toml(path, ConfigError)
    refuse_newer(data, FORMAT_VERSION, ConfigError, path)
    return data


def dotted(data: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of a config's data by their whole keys, such as `ppo.entropy`."""
    flat: dict[str, Any] = {}
    for key, value in data.items():
        flat |= dotted(value, f"{prefix}{key}.") if _is_table(value) else {prefix + key: value}
    return flat


def _read(path: Path, **changes: Any) -> Config:
    data = read_data(path)
    try:
        data = _with_game_imported(_standard_keys(data) | changes, path.parent)
        return Config.parse(data, ConfigError).found_from(path.parent)
    except InputError as fault:
        raise ConfigError(f"{path}: {fault}", **fault.cause) from None


def _with_game_imported(data: dict[str, Any], folder: Path = Path()) -> dict[str, Any]:
    if "game" not in data:
        return data
    return data | {"game": imported_game(data["game"], folder)}


def _combinations(game: Game, choices: Mapping[str, list[Any]]) -> list[Options]:
    """Every combination of the options' choices, but those that contradict themselves.

    A choice that is in no possible combination is a mistake, and raises why.
    """
    for name, values in choices.items():
        longest = max(values, key=lambda value: len(str(value)))
        if plain_name(name) not in game.options.model_fields or len(str(longest)) > _LONG_VALUE:
            game.parse_options({name: longest})  # It fails once, and not in every combination.
    tables, possible = [], set[tuple[str, int]]()
    faults: dict[tuple[str, int], OptionError] = {}
    for places in product(*(range(len(values)) for values in choices.values())):
        chosen = list(zip(choices, places, strict=True))  # Not by value, as 1 == True.
        try:
            tables.append(game.parse_options({name: choices[name][k] for name, k in chosen}))
            possible.update(chosen)
        except OptionError as fault:
            for choice in chosen:
                faults.setdefault(choice, fault)
    for choice, first_fault in faults.items():
        if choice not in possible:
            raise first_fault
    return tables


def _is_table(value: object) -> bool:
    return isinstance(value, Mapping)


def _stated(value: Any) -> Any:
    """A record as the keys that were given to it, with users' objects as they are."""
    if not isinstance(value, Schema):
        return value
    return {key: _stated(item) for key, item in value if key in value.model_fields_set}


def _updated(record: Schema, **values: Any) -> Any:
    """An unchecked copy. A key whose value stays the same does not come to count as given."""
    return record.model_copy(update={k: v for k, v in values.items() if v != getattr(record, k)})


def _single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values
