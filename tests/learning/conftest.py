import pytest


@pytest.fixture(autouse=True)
def _no_picture(monkeypatch):
    """Drawing the curve would take most of the time of these tiny runs."""
    monkeypatch.setattr("vandtia_env.learning.run.draw_curve", lambda *_: b"")
