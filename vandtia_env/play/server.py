"""The web server of the browser table. It answers its own page on this machine, and no other."""

import logging
import mimetypes
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Any, TypeVar

from flask import Blueprint, Flask, Response, abort, current_app, request
from pydantic import Field
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from vandtia_env.display.cards import card_sheet
from vandtia_env.display.words import find_language
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import InputError, OptionError, RecordError
from vandtia_env.files import parse_json
from vandtia_env.play.lobby import Lobby, Order
from vandtia_env.play.reports import Report, hint_report, replay_report, sitting_report
from vandtia_env.play.sitting import Sitting
from vandtia_env.schema import Schema, Whole, whole_number

HOST, USUAL_PORT = "127.0.0.1", 8710
MAX_REQUEST_BYTES = 2**20
MAX_REPLAY_MOVES = 20_000

_CARD_WIDTH = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Body = TypeVar("Body", bound=Schema)
api = Blueprint("api", __name__, url_prefix="/api")


class Turn(Schema):
    """A request to go on from `step`: with the person's move, or with none for an opponent's."""

    step: Whole
    move: str | None = None
    cards: list[str] = Field(default=[], max_length=8)


def create_app(lobby: Lobby) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise.
    app = Flask(__name__)
    app.config.update(
        LOBBY=lobby,
        LOCK=threading.Lock(),
        TRUSTED_HOSTS=[HOST, "localhost"],
        MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES,
    )
    app.register_blueprint(api)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule("/cards.png", "cards", lambda: Response(_cards(), mimetype="image/png"))

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "requests from other sites are refused")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(InputError, lambda mistake: ({"error": str(mistake)}, 400))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    return app


def listen(lobby: Lobby, port: int | None) -> BaseWSGIServer:
    """A server, ready for `serve_forever`. Without `port` it takes the usual one, or any other."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    for attempt in (USUAL_PORT, 0) if port is None else (whole_number("port", port, 0, 65_535),):
        try:
            with socket.create_server((HOST, attempt)) as listener:
                app = create_app(lobby)
                return make_server(HOST, attempt, app, threaded=True, fd=listener.fileno())
        except OSError as fault:
            cause = os.strerror(fault.errno or 0).lower()
    raise OptionError(f"cannot serve on port {port}: {cause}")


@cache
def _cards() -> bytes:
    file = BytesIO()
    card_sheet(_CARD_WIDTH).save(file, "PNG", compress_level=1)
    return file.getvalue()


@api.get("/menu")
def menu() -> Report:
    return _lobby().menu()


@api.post("/games")
def deal() -> Report:
    order = _body(Order)
    with current_app.config["LOCK"]:
        return {"key": _lobby().open(order)}


@api.get("/games/<key>")
def look(key: str) -> Report:
    with _sitting(key) as sitting:
        return sitting_report(sitting, _language())


@api.post("/games/<key>/moves")
def move(key: str) -> Report:
    turn, language = _body(Turn), _language()
    with _sitting(key) as sitting:
        if turn.step != sitting.step:
            abort(409, "the game has moved on since then")
        if turn.move is None:
            sitting.let_opponent_play()
        else:
            sitting.play(turn.move, turn.cards)
        _lobby().keep(sitting)
        return sitting_report(sitting, language)


@api.get("/games/<key>/hint")
def hint(key: str) -> Report:
    with _sitting(key) as sitting:
        return hint_report(sitting, sitting.hint(_lobby().adviser_for(sitting.game)), _language())


@api.get("/games/<key>/record")
def record(key: str) -> Response:
    with _sitting(key) as sitting:
        if not sitting.is_over:
            abort(409, "a record shows every card, so it comes when the game is over")
        download = {"Content-Disposition": f"attachment; filename={sitting.game.name}.json"}
        return Response(sitting.record().to_json(), headers=download, mimetype="application/json")


@api.post("/replays")
def replay() -> Report:
    """The body is the record itself. Nothing of it is kept."""
    given = Record.from_data(_json("record"), "record")
    if len(given.moves) > MAX_REPLAY_MOVES:
        raise RecordError(f"the page shows {MAX_REPLAY_MOVES:,} moves at most; use vandtia replay")
    checked, seat = Replay(given), request.args.get("seat", type=int)
    viewer = None if seat is None else whole_number("seat", seat, 0, given.players - 1)
    return replay_report(checked, viewer, _language())


def _lobby() -> Lobby:
    lobby: Lobby = current_app.config["LOBBY"]
    return lobby


@contextmanager
def _sitting(key: str) -> Iterator[Sitting]:
    """An open game, for one request at a time."""
    with current_app.config["LOCK"]:
        yield _lobby().find(key) or abort(404, "this game is no longer open")


def _language() -> str:
    return find_language(request.args.get("language", "en"))


def _json(source: str) -> Any:
    if not request.is_json:  # A form on another site cannot send this type.
        abort(415, "the body must be of the type application/json")
    if (request.content_length or 0) > MAX_REQUEST_BYTES:
        abort(413, f"the {source} is larger than the limit of {MAX_REQUEST_BYTES // 2**20} MiB")
    return parse_json(request.get_data().decode("utf-8-sig", "replace"), InputError, source)


def _body(schema: type[Body]) -> Body:
    return schema.parse(_json("request"), InputError)
