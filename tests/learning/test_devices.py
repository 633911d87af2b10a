"""Devices and memory. The GPUs here are mocks, and test_gpu.py needs a real one."""

import contextlib
import os
import threading
from types import SimpleNamespace

import psutil
import pytest
import torch
from runs import tiny

from vandtia_env.errors import ConfigError, RunError
from vandtia_env.learning import process_group, workers
from vandtia_env.learning.config import Config
from vandtia_env.learning.machine import fast_dtype, find_device
from vandtia_env.learning.ppo import selfplay
from vandtia_env.learning.ppo.selfplay import SelfPlay
from vandtia_env.learning.ppo.update import PPO
from vandtia_env.learning.process_group import ProcessGroup, backend_for
from vandtia_env.learning.run import train


@pytest.fixture
def gpus(monkeypatch):
    """Three that torch counts: an old one, a new one, and one that it has no kernels for."""
    current, ones = [0], torch.ones

    def on_device(*shape, device):
        if device.index == 2:
            raise RuntimeError("CUDA error: no kernel image is available\nMore lines")
        return ones(*shape)

    @contextlib.contextmanager
    def using(device):
        current.append(device.index)
        yield
        current.pop()

    monkeypatch.setattr(torch, "ones", on_device)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(torch.cuda, "device", using)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: current[-1] == 1)


def test_auto_takes_a_gpu_only_if_it_works(gpus, caplog):
    found = [str(find_device("auto", rank)) for rank in range(4)]
    assert found == ["cuda:0", "cuda:1", "cpu", "cuda:0"]
    assert "cannot use cuda:2 (CUDA error: no kernel image is available)" in caplog.text


@pytest.mark.parametrize(
    ("name", "cause"), [("cuda:2", "no kernel image"), ("cuda:256", "finds no")]
)
def test_a_gpu_that_is_named_must_work(gpus, name, cause):
    with pytest.raises(ConfigError, match=cause):
        find_device(name)


def test_bfloat16_is_asked_of_the_device_in_use(gpus):
    found = [fast_dtype(torch.device(name)) for name in ("cpu", "cuda:0", "cuda:1")]
    assert found == [torch.float32, torch.float32, torch.bfloat16]


@pytest.mark.parametrize(
    ("members", "has_nccl", "backend"),
    [
        (["a", "b"], True, "nccl"),
        (["a", "b"], False, "gloo"),
        (["a", "b", "a"], True, "gloo"),
        (["a", None], True, "gloo"),
    ],
)
def test_nccl_is_for_workers_with_a_gpu_each(members, has_nccl, backend, monkeypatch):
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: has_nccl)
    assert backend_for(members) == backend


@pytest.mark.parametrize(
    ("platform", "name"), [("linux", "lo"), ("darwin", "lo0"), ("win32", None)]
)
def test_workers_get_the_platforms_loopback(platform, name, monkeypatch):
    def no_process(*_, env, **__):
        raise OSError(env.get("GLOO_SOCKET_IFNAME"))

    monkeypatch.delenv("GLOO_SOCKET_IFNAME", raising=False)
    monkeypatch.setattr(
        process_group, "sys", SimpleNamespace(platform=platform, executable="", path=[])
    )
    monkeypatch.setattr(process_group.subprocess, "Popen", no_process)
    with pytest.raises(OSError, match=f"^{name}$"), process_group.assemble(2):
        pass
    assert "GLOO_SOCKET_IFNAME" not in os.environ


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"network": {"hidden": [8_192, 8_192]}}, "network.hidden"),
        ({"ppo": {"games": 2**20, "rollout": 16}}, "ppo.games"),
        (
            {"network": {"hidden": [8_192]}, "ppo": {"games": 9_000, "minibatch": 10**9}},
            "minibatch",
        ),
    ],
)
def test_a_run_too_large_for_the_machine_is_refused(changes, key, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**30))
    with pytest.raises(ConfigError, match=f"GiB of memory .* lower .*{key}"):
        train(tiny(**changes), tmp_path)


def test_running_out_of_memory_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(SelfPlay, "__init__", lambda *_: torch.empty(2**60, dtype=torch.int8))
    with pytest.raises(RunError, match="not enough memory for this run"):
        train(tiny(), tmp_path)


@pytest.mark.parametrize(("network", "threads"), [({}, 1), ({"hidden": [512]}, 3)])
def test_torch_gets_a_workers_cores_only_where_it_has_use_for_them(network, threads, monkeypatch):
    chosen = []
    monkeypatch.setattr(torch, "set_num_threads", chosen.append)
    monkeypatch.setattr("vandtia_env.learning.machine.usable_cores", lambda: 6)
    monkeypatch.setattr(workers, "SelfPlay", lambda *_: None)
    workers.start_learner(Config(network=network), ProcessGroup(local_size=2))
    assert chosen == [threads]


@pytest.mark.parametrize(("is_granted", "dtype"), [(True, torch.bfloat16), (False, torch.float32)])
def test_amx_is_used_only_if_the_kernel_grants_it(is_granted, dtype, monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_amx_tile_supported", lambda: True)
    monkeypatch.setattr(torch.cpu, "_init_amx", lambda: is_granted)
    assert fast_dtype(torch.device("cpu"), 512) == dtype


@pytest.mark.parametrize(("device", "threads"), [("cpu", 2), ("mps", 1)])
def test_overlap_puts_no_second_thread_on_an_mps_device(device, threads, monkeypatch):
    used, update = {threading.current_thread()}, PPO.update

    def noting_the_thread(*arguments):
        used.add(threading.current_thread())
        return update(*arguments)

    monkeypatch.setattr(PPO, "update", noting_the_thread)
    monkeypatch.setattr(selfplay, "find_device", lambda *_: torch.device("cpu"))
    SelfPlay(tiny(device=device, threads=2, ppo={"overlap": True}), ProcessGroup()).iterate(0)
    assert len(used) == threads
