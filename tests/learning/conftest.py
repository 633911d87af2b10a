import pytest


@pytest.fixture(autouse=True)
def _no_picture(monkeypatch):
    """Drawing the curve would take most of the time of these tiny runs."""
    monkeypatch.setattr("vandtia_env.learning.run.draw_curve", lambda *_: b"")


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
