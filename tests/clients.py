"""The server of the browser table, asked without a browser."""

from contextlib import contextmanager
from threading import Event
from types import SimpleNamespace
from unittest import mock

from vandtia_env import load_agent, vandtia_v0
from vandtia_env.play import review_jobs
from vandtia_env.play.lobby import GameStore, Lobby
from vandtia_env.play.review import review
from vandtia_env.play.server import create_app


def new_lobby(folder, opponent="greedy", **settings):
    game = vandtia_v0.GAME
    opponents = [load_agent(opponent, game=game)]
    return Lobby(game, game.parse_options({}), opponents, store=GameStore(folder), **settings)


def new_client(folder, opponent="greedy", **settings):
    return create_app(new_lobby(folder, opponent, **settings)).test_client()


def deal(client, game="vandtia", opponents=("greedy",), **rules):
    order = {"game": game, "opponents": opponents, "rules": rules, "seat": 0}
    response = client.post("/api/games", json=order)
    assert response.status_code == 200, response.json
    return f"/api/games/{response.json['key']}"


def go_on(client, path, state, picks=False):
    """The person makes the first move on offer. One who `picks` takes the last card for it."""
    choice = state["choices"][0] if state["choices"] else None
    move = {"move": choice["move"], "cards": choice["cards"][-1:] * picks} if choice else {}
    response = client.post(f"{path}/moves", json={"step": state["step"], **move})
    assert response.status_code == 200, response.json
    return response.json


def play(client, path, steps=10_000):
    """That many steps, or to the end."""
    state = client.get(path).json
    for _ in range(steps):
        if state["scene"]["turn"] is None:
            break
        state = go_on(client, path, state, picks=True)
    return state


@contextmanager
def held_reviews():
    """Each review stops after a decision, until it `may_go_on`. Their `seats` are noted."""
    held = SimpleNamespace(seats=[], has_begun=Event(), may_go_on=Event())

    def held_review(replay, seat, on_progress):
        def hold(done, total):
            on_progress(done, total)
            if done:
                held.has_begun.set()
                held.may_go_on.wait()

        held.seats.append(seat)
        return review(replay, seat, on_progress=hold)

    with mock.patch.object(review_jobs, "review", held_review):
        try:
            yield held
        finally:
            held.may_go_on.set()
