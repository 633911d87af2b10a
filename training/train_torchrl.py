"""TorchRL's PPO on the Gymnasium vector environment, against greedy. Needs the `torchrl` extra.

python training/train_torchrl.py --game vandatta
"""

from typing import Any

import gymnasium
import torch
import typer
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.collectors import Collector
from torchrl.data import Binary, Composite
from torchrl.envs import (
    DTypeCastTransform,
    EnvBase,
    ExplorationType,
    GymWrapper,
    default_info_dict_reader,
)
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from vandtia_env import evaluate

GAMES, ROLLOUT, MINIBATCH, LEARNING_RATE = 256, 32, 512, 2e-3


class TorchRLAgent:
    """Anything with `act` can enter the arena."""

    batched = True

    def __init__(self, actor: ProbabilisticActor) -> None:
        self.actor = actor

    @torch.no_grad()
    def act(self, observation: dict[str, Any]) -> Any:
        numbers = torch.as_tensor(observation["observation"]).float()
        mask = torch.as_tensor(observation["action_mask"]).bool()
        seen = TensorDict(observation=numbers, action_mask=mask, batch_size=len(mask))
        return self.actor(seen)["action"].numpy()


def make_env(game: str, seed: int) -> EnvBase:
    """TorchRL deals ended games itself, and copies the masks from the infos."""
    name = f"vandtia_env/{game.capitalize()}-v0"
    envs = gymnasium.make_vec(
        name, GAMES, autoreset_mode="Disabled", skip_forced=True, max_moves=1_000, illegal="raise"
    )
    env = GymWrapper(envs, categorical_action_encoding=True)
    masks = Binary(shape=(GAMES, env.action_spec.n), dtype=torch.int8)
    reader = default_info_dict_reader(spec=Composite(action_mask=masks, shape=(GAMES,)))
    env.set_info_dict_reader(reader).set_seed(seed)
    return env.append_transform(DTypeCastTransform(torch.int8, torch.bool, ["action_mask"]))


def network(env: EnvBase, outputs: int) -> MLP:
    inputs = env.observation_spec["observation"].shape[-1]
    return MLP(inputs, outputs, num_cells=[128, 64], activation_class=torch.nn.ReLU)


def main(game: str = "vandtia", steps: int = 600_000, seed: int = 0, games: int = 4_000) -> None:
    torch.manual_seed(seed)
    env = make_env(game, seed)
    actor = ProbabilisticActor(
        TensorDictModule(network(env, env.action_spec.n), ["observation"], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        default_interaction_type=ExplorationType.RANDOM,
        return_log_prob=True,
    )
    critic = ValueOperator(network(env, 1), in_keys=["observation"])
    # With a discount, a policy that nearly always loses learns to put off the end.
    advantages = GAE(gamma=1.0, lmbda=0.9, value_network=critic)
    objective = ClipPPOLoss(actor, critic, entropy_coeff=0.01, normalize_advantage=True)
    optimiser = torch.optim.Adam(objective.parameters())

    print("Before:", evaluate(TorchRLAgent(actor), game=game, games=games))
    collector = Collector(
        env, actor, frames_per_batch=GAMES * ROLLOUT, auto_register_policy_transforms=False
    )
    for done, rollout in zip(range(0, steps, GAMES * ROLLOUT), collector, strict=False):
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - done / steps)
        with torch.no_grad():
            decisions = advantages(rollout).exclude("next", "logits").reshape(-1)
        for rows in torch.randperm(len(decisions)).split(MINIBATCH):
            losses = objective(decisions[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            torch.nn.utils.clip_grad_norm_(objective.parameters(), 0.5)
            optimiser.step()
    collector.shutdown()
    print("After:", evaluate(TorchRLAgent(actor), game=game, games=games))


if __name__ == "__main__":
    typer.run(main)
