"""RLlib, in a virtual environment with the `rllib` extra. Only the script may import Ray first."""

import ipaddress

import gymnasium
from gymnasium.utils.env_checker import check_env
from training_scripts import intervals, learns, load_script


def test_ray_keeps_to_loopback_and_starts_no_dashboard():
    script = load_script("rllib")
    import psutil  # Ray brings it.

    script["start_ray"]()
    try:
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        commands = [" ".join(process.cmdline()) for process in processes]
        sockets = [socket for process in processes for socket in process.net_connections("inet")]
    finally:
        script["ray"].shutdown()
    assert any("raylet" in command for command in commands)
    assert not any("dashboard.py" in command for command in commands)
    assert any(socket.status == psutil.CONN_LISTEN for socket in sockets)
    for end in (end for socket in sockets for end in (socket.laddr, socket.raddr) if end):
        assert ipaddress.ip_address(end.ip.removeprefix("::ffff:")).is_loopback


def test_the_script_learns():
    assert learns("rllib", game="vandtia", steps=50_000)


def test_the_script_makes_legal_moves_in_the_other_game():
    intervals("rllib", game="vandatta", steps=4_000, games=8)


def test_this_older_gymnasium_accepts_the_environment(game):
    env = gymnasium.make(f"vandtia_env/{game.capitalize()}-v0")
    check_env(env.unwrapped, skip_render_check=True)
