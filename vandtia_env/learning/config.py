"""Training configs: TOML files, checked before anything starts. docs/training.md has the keys."""

import math
import os
from collections.abc import Mapping
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vandtia_env.agents.checkpoint import Widths
from vandtia_env.agents.loading import builtin_names
from vandtia_env.engine.options import Options
from vandtia_env.engine.registry import find_game
from vandtia_env.errors import ConfigError, unknown
from vandtia_env.files import read_toml, shipped
from vandtia_env.schema import AnyCase, Real, Schema, Whole, plain_name, refuse_newer

FORMAT_VERSION = 1
MAX_TABLES = 20_000
MAX_PARAMETERS = 100_000_000
MAX_DECISIONS_A_ROLLOUT = 2**24

SELF, POOL = "self", "pool"
"""The opponents that are no agent's name: the policy being trained, and its past selves."""


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _by_plain_name(rules: object) -> object:
    if not isinstance(rules, Mapping):
        return rules
    named = {plain_name(name): value for name, value in rules.items()}
    if len(named) < len(rules):
        raise ValueError("a rule is given twice")
    return named


Choices = Annotated[list[bool | int | str], BeforeValidator(_listed), Field(min_length=1)]
"""One value, or a list from which each game draws one."""


class NetworkSettings(Schema):
    hidden: Widths = Field(default=[128, 64], min_length=1)
    features: bool = True
    temperature: Real = Field(default=0.5, ge=0, le=100)
    whim: Real = Field(default=0.003, ge=0, le=1)

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if sum(map(math.prod, zip(self.hidden, self.hidden[1:], strict=False))) > MAX_PARAMETERS:
            raise ValueError(f"hidden is past the limit of {MAX_PARAMETERS:,} weights")
        return self


class PPOSettings(Schema):
    games: Whole = Field(default=512, ge=1, le=2**20)
    rollout: Whole = Field(default=96, ge=16, le=2**16)
    minibatch: Whole = Field(default=4096, ge=2)
    epochs: Whole = Field(default=1, ge=1, le=1_000)
    learning_rate: Real = Field(default=3e-3, gt=0)
    muon_rate: Real = Field(default=8e-3, gt=0)
    weight_decay: Real = Field(default=0.0, ge=0)
    entropy: Real = Field(default=0.03, ge=0)
    entropy_fade: Real = Field(default=0.0, ge=0, le=1)
    clip: Real = Field(default=0.2, gt=0)
    gamma: Real = Field(default=1.0, ge=0, le=1)
    gae_lambda: Real = Field(default=0.7, ge=0, le=1)
    value_weight: Real = Field(default=0.5, ge=0)
    max_grad_norm: Real = Field(default=0.5, gt=0)
    move_cost: Real = Field(default=0.003, ge=0)
    free_moves: Whole = Field(default=0, ge=0, le=10**7)
    move_limit: Whole = Field(default=1_000, ge=1, le=10**7)

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if self.games * self.rollout > MAX_DECISIONS_A_ROLLOUT:
            raise ValueError(f"games * rollout is past the limit of {MAX_DECISIONS_A_ROLLOUT:,}")
        return self


class PoolSettings(Schema):
    size: Whole = Field(default=8, ge=1, le=1_000)
    every: Whole = Field(default=1_000_000, ge=1)


class EvaluationSettings(Schema):
    against: str = "greedy"
    times: Whole = Field(default=10, ge=1, le=1_000)
    games: Whole = Field(default=2_000, ge=1, le=10**7)
    final_games: Whole = Field(default=20_000, ge=1, le=10**7)


class Config(Schema):
    format_version: Whole = Field(default=FORMAT_VERSION, ge=1)
    game: Annotated[str, AfterValidator(lambda name: find_game(name).name)] = "vandtia"
    players: Annotated[list[Whole], BeforeValidator(_listed)] = []
    seed: Whole = Field(default=0, ge=0, lt=2**63)
    algorithm: AnyCase[Literal["selfplay", "sb3"]] = "selfplay"
    minutes: Real | None = Field(default=None, gt=0, le=10**7)
    steps: Whole | None = Field(default=None, ge=1, lt=2**63)
    device: AnyCase[Annotated[str, Field(pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")]] = "auto"
    threads: Whole | None = Field(default=None, ge=1, le=1_024)
    rules: Annotated[dict[str, Choices], BeforeValidator(_by_plain_name)] = {}
    rule_variety: Real = Field(default=1.0, ge=0, le=1)
    network: NetworkSettings = NetworkSettings()
    ppo: PPOSettings = PPOSettings()
    opponents: dict[str, Annotated[Real, Field(ge=0, le=10**9)]] = {SELF: 1.0}
    pool: PoolSettings = PoolSettings()
    evaluation: EvaluationSettings = EvaluationSettings()

    @model_validator(mode="before")
    @classmethod
    def _three_minutes_by_default(cls, data: Any) -> Any:
        if isinstance(data, Mapping) and not {"minutes", "steps"} & set(map(plain_name, data)):
            return {**data, "minutes": 3}
        return data

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.minutes is None) == (self.steps is None):
            raise ValueError("give the budget as minutes or as steps, not both")
        if not any(self.opponents.values()):
            raise ValueError("opponents: at least one share must be above 0")
        if "players" in self.rules:
            raise ValueError("players belongs at the top of the file, not in [rules]")
        self.tables()
        return self

    def tables(self) -> list[Options]:
        """Every combination of players and rules, with repeats. Evaluation uses the first."""
        choices: dict[str, list[Any]] = {"players": self.players} if self.players else {}
        choices |= self.rules
        if math.prod(map(len, choices.values())) > MAX_TABLES:
            raise ValueError(f"players and rules make more than {MAX_TABLES:,} combinations")
        table = find_game(self.game).parse_options
        return [table(dict(zip(choices, row, strict=True))) for row in product(*choices.values())]

    def as_data(self) -> dict[str, Any]:
        """Every key with its value, as plain data that reads back."""
        data = self.model_dump(exclude_none=True)
        data["players"] = _single(self.players or [self.tables()[0].players])
        data["rules"] = {name: _single(values) for name, values in self.rules.items()}
        return data

    def replace(self, **changes: Any) -> "Config":
        """A checked copy. None changes nothing, a dict is merged, and a budget replaces the old."""
        data = self.model_dump(exclude_none=True)
        for key, value in changes.items():
            if value is None:
                continue
            if key in ("minutes", "steps"):
                data = {name: old for name, old in data.items() if name not in ("minutes", "steps")}
            if isinstance(value, dict) and key != "opponents":
                value = data.get(key, {}) | {plain_name(name): new for name, new in value.items()}
            data[key] = value
        return Config.parse(data, ConfigError)


def _single(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def shipped_configs() -> dict[str, Path]:
    return {plain_name(path.stem): path for path in sorted(shipped("configs").glob("*.toml"))}


def load_config(name_or_path: str | os.PathLike[str]) -> Config:
    """Read a TOML file, or the shipped config of that name."""
    path = Path(os.path.expanduser(name_or_path))
    if not os.path.isfile(path) and len(path.parts) == 1:
        configs, name = shipped_configs(), plain_name(path.name).removesuffix(".toml")
        if name in configs:
            path = configs[name]
        elif not path.suffix:
            names = [path.stem for path in configs.values()]
            raise ConfigError(f"{unknown('config', str(path), names)} (nor is it a file)")
    data = read_toml(path, ConfigError)
    refuse_newer(data, FORMAT_VERSION, ConfigError, path)
    config = Config.parse(data, ConfigError, path)
    agents = builtin_names(find_game(config.game))
    shares: dict[str, float] = {}
    for opponent, share in config.opponents.items():
        key = _resolved(opponent, [SELF, POOL, *agents], path)
        shares[key] = shares.get(key, 0.0) + share
    against = _resolved(config.evaluation.against, agents, path)
    return config.replace(opponents=shares, evaluation={"against": against})


def _resolved(opponent: str, names: list[str], source: Path) -> str:
    """One of `names` in its standard spelling, or a file found from the config's folder."""
    if plain_name(opponent).partition(":")[0] in names:
        return plain_name(opponent)
    file = source.parent / os.path.expanduser(opponent.replace("\\", "/"))
    if opponent and "\0" not in opponent and (os.path.exists(file) or file.suffix):
        return os.path.abspath(file)
    raise ConfigError(f"{source}: {unknown('opponent', opponent, names)} (nor is it a file)")
