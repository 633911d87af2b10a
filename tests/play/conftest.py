import pytest
from clients import new_lobby
from pages import Server, chromium, page_of


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def lobby(tmp_path):
    return new_lobby(tmp_path / "state", seed=2)


@pytest.fixture
def server(lobby):
    started = Server(lobby)
    yield started
    started.stop()


@pytest.fixture
def page(browser, server):
    with page_of(browser, server) as opened:
        yield opened
