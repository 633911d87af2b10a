"""`--set KEY=VALUE`."""

import pytest

from vandtia_env.errors import ConfigError
from vandtia_env.learning.config import load_config
from vandtia_env.learning.overrides import keyed, overridden, parse_assignments


def changed(*assignments):
    return overridden(load_config("vandtia"), keyed(parse_assignments(assignments)))


@pytest.mark.parametrize(
    ("assignment", "changes"),
    [
        ("ppo.entropy=0.05", {"ppo": {"entropy": 0.05}}),
        ("PPO.Learning-Rate = 1e-4", {"ppo": {"learning_rate": 0.0001}}),
        ("ppo.entropy=.5", {"ppo": {"entropy": 0.5}}),
        ("steps=1_000", {"steps": 1_000}),
        ("algorithm=sb3", {"algorithm": "sb3"}),
        ('device="cpu"', {"device": "cpu"}),
        ("players=[2, 4]", {"players": [2, 4]}),
        ("network.hidden=64,32", {"network": {"hidden": [64, 32]}}),
        ("network.hidden=64", {"network": {"hidden": [64]}}),
        ("network.features=False", {"network": {"features": False}}),
        ("network.whim=0", {"network": {"epsilon": 0}}),
        ("rules.jokers=[false,true]", {"rules": {"jokers": [False, True]}}),
        ("opponents.Greedy=2", {"opponents": {"self": 1, "greedy": 2}}),
        ("opponents.Self=3", {"opponents": {"self": 3}}),
        ("opponents={greedy = 1}", {"opponents": {"greedy": 1}}),
        ("evaluation.against=search:200", {"evaluation": {"against": "search:200"}}),
    ],
)
def test_any_key_can_be_set(assignment, changes):
    assert changed(assignment) == load_config("vandtia").replace(**changes)


def test_files_are_found_from_the_working_folder(here):
    (here / "2024").mkdir()
    config = changed("init=2024", "opponents.old/a.safetensors=1", "network.module=net.py:make")
    assert config.init == str(here / "2024")
    assert config.opponents == {"self": 1, str(here / "old/a.safetensors"): 1}
    assert config.network.module == f"{here / 'net.py'}:make"


@pytest.mark.parametrize(
    ("assignments", "cause"),
    [
        (["ppo.entropy"], "KEY=VALUE"),
        (["entropy=1"], "did you mean 'ppo.entropy'"),
        (["ppo.entrophy=1"], "did you mean 'entropy'"),
        (["pop.entropy=1"], "did you mean 'ppo.entropy'"),
        (["seed.x=1"], "seed is no table"),
        (["ppo=1"], "ppo: should be a table"),
        (["ppo=1", "ppo.clip=1"], "ppo: should be a table"),
        (["ppo.entropy=much"], "ppo.entropy: .*number"),
        (["ppo.entropy=1\nseed=2"], "ppo.entropy: .*number"),
        (["seed=1", "Seed=2"], "given twice"),
        (["minutes=1", "steps=2"], "not both"),
        (["players=" + "[" * 5_000], "players"),
        (["players=" + "[ " * 5_000 + "] " * 5_000], "players"),
        (["players=[2,4"], "players"),
        (["players=[2,4]]"], "players"),
    ],
)
def test_a_mistake_is_named(assignments, cause):
    with pytest.raises(ConfigError, match=cause):
        changed(*assignments)
