"""The tables of a training config. docs/training.md says what each key means."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from vandtia_env.agents.checkpoint import Widths
from vandtia_env.errors import ConfigError
from vandtia_env.learning.references import AgentReference, FunctionReference
from vandtia_env.schema import AnyCase, Real, Schema, Whole, plain_name

MAX_PARAMETERS = 100_000_000
MAX_DECISIONS_A_ROLLOUT = 2**24

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_FORMER_KEYS = {"whim": "epsilon"}


def _fits_float32(number: float) -> float:
    if number > _LARGEST_FLOAT32:
        raise ValueError(f"should be at most {_LARGEST_FLOAT32:.2g} (float32), not {number:g}")
    return number


Float32 = Annotated[Real, AfterValidator(_fits_float32)]


def listed(value: object) -> object:
    """One value stands for a list of one. None becomes text, as TOML has no null."""
    values = value if isinstance(value, list | tuple) else [value]
    return ["none" if item is None else item for item in values]


def standard_key(key: object) -> str:
    name = plain_name(key)
    return _FORMER_KEYS.get(name, name)


def with_standard_keys(table: Mapping[Any, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, value in table.items():
        if (name := standard_key(key)) in named:
            raise ConfigError(f"{name} is given twice")
        named[name] = value
    return named


class NetworkSettings(Schema):
    hidden: Annotated[Widths, BeforeValidator(listed)] = [128, 64]
    activation: AnyCase[Literal["relu", "tanh"]] = "relu"
    module: FunctionReference = None
    features: bool = True
    temperature: Real = Field(default=0.5, ge=0, le=100)
    epsilon: Real = Field(default=0.003, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _former_keys(cls, data: Any) -> Any:
        return with_standard_keys(data) if isinstance(data, Mapping) else data

    @model_validator(mode="after")
    def _not_huge(self) -> Self:
        if sum(map(math.prod, zip(self.hidden, self.hidden[1:], strict=False))) > MAX_PARAMETERS:
            raise ValueError(f"hidden is past the limit of {MAX_PARAMETERS:,} weights")
        return self

    @property
    def whim(self) -> float:
        """The released name of `epsilon`."""
        return self.epsilon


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
    clip: Float32 = Field(default=0.2, gt=0)
    gamma: Real = Field(default=1.0, ge=0, le=1)
    gae_lambda: Real = Field(default=0.7, ge=0, le=1)
    sample_share: Real = Field(default=1.0, gt=0, le=1)
    value_weight: Float32 = Field(default=0.5, ge=0)
    max_grad_norm: Float32 = Field(default=0.5, gt=0)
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
