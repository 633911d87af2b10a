"""A MaskablePPO model in memory as a checkpoint."""

import numpy as np
from stable_baselines3.common.base_class import BaseAlgorithm

from vandtia_env.agents.checkpoint import Checkpoint
from vandtia_env.agents.importers import sb3_model


def checkpoint_of(model: BaseAlgorithm) -> Checkpoint:
    """A copy of a MaskablePPO's MLP policy, which plays and is saved without torch."""
    name, space_type = type(model).__name__, str(type(model.observation_space))
    sb3_model.require_plain_mlp(
        model.policy_class.__module__, space_type, model.policy_kwargs, name
    )
    if (normalizer := model.get_vec_normalize_env()) and normalizer.norm_obs:
        raise sb3_model.refusal(name, sb3_model.SCALED)
    weights = {key: value.cpu().numpy() for key, value in model.policy.state_dict().items()}
    policy = sb3_model.policy_of(weights, model.policy_kwargs, _training(model), name)
    return Checkpoint.from_sb3(policy, name)


def _training(model: BaseAlgorithm) -> sb3_model.Training:
    states = model.policy.optimizer.state_dict()["state"]
    moments = [states.get(number, {}).get("exp_avg_sq") for number in (0, 1)]
    return sb3_model.Training(
        model.num_timesteps,
        None if model._last_obs is None else np.asarray(model._last_obs),
        None if moments[0] is None else (moments[0].cpu().numpy(), moments[1].cpu().numpy()),
        model._last_original_obs is not None,
    )
