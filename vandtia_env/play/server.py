"""The web server of the browser table. `access.py` says whom it answers."""

import hashlib
import logging
import mimetypes
import os
import re
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import cache
from io import BytesIO
from typing import Annotated, Any, TypeVar

from flask import Blueprint, Flask, Response, abort, current_app, request
from pydantic import Field
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from vandtia_env.display.cards import card_sheet
from vandtia_env.display.words import find_language
from vandtia_env.envs.records import FORMAT_VERSION, Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import InputError, OptionError, RecordError, brief
from vandtia_env.play import access, advice, reports
from vandtia_env.play.lobby import Lobby, Order
from vandtia_env.play.refusals import Refusal, blaming, refusing
from vandtia_env.play.review import check_reviewable, review_in_words
from vandtia_env.play.review_jobs import ReviewJob, ReviewJobs
from vandtia_env.play.roster import name_of
from vandtia_env.play.sitting import Sitting
from vandtia_env.support.files import parse_json
from vandtia_env.support.schema import Schema, Whole, refuse_newer, whole_number

USUAL_PORT = 8710
MAX_REQUEST_BYTES = 2**20
MAX_REPLAY_MOVES = 20_000

_SECONDS_A_SKIP, _SECONDS_A_POLL = 1.0, 0.25
_CARD_WIDTH = 200

Body = TypeVar("Body", bound=Schema)
api = Blueprint("api", __name__, url_prefix="/api")


class Turn(Schema):
    """A request to go on from `step`: with the person's move, or with none for an opponent's."""

    step: Whole
    move: str | None = None
    cards: list[Annotated[str, Field(max_length=16)]] = Field(default=[], max_length=8)
    skip: bool = False
    """Whether the opponents play on, for a second or until they have nothing to do."""


@api.get("/menu")
def menu() -> reports.Report:
    with _lobby() as lobby:
        return reports.menu_report(lobby, _language())


@api.post("/tables")
def try_table() -> reports.Report:
    order = _body(Order)
    with _lobby() as lobby:
        return reports.table_report(lobby, order)


@api.get("/games")
def unfinished() -> reports.Report:
    with _lobby() as lobby:
        return reports.unfinished_report(lobby, _language())


@api.post("/games")
def deal() -> reports.Report:
    order = _body(Order)
    with _lobby() as lobby:
        return {"key": lobby.open(order)}


@api.get("/games/<key>")
def look(key: str) -> reports.Report:
    with _lobby() as lobby:
        return reports.game_report(lobby.find(key), _language())


@api.delete("/games/<key>")
def discard(key: str) -> reports.Report:
    with _lobby() as lobby:
        lobby.discard(key)
        return {}


@api.get("/games/<key>/step")
def step(key: str) -> reports.Report:
    with _lobby() as lobby:
        return {"step": lobby.find(key).sitting.step}


@api.post("/games/<key>/moves")
def move(key: str) -> reports.Report:
    turn, language = _body(Turn), _language()
    with _lobby() as lobby:
        with lobby.moving(key) as opened:
            if turn.step != opened.sitting.step:
                raise Refusal("movedOn", "the game has moved on since then", 409)
            if turn.move is None:
                _let_opponents_play(opened.sitting, _SECONDS_A_SKIP * turn.skip)
            else:
                opened.sitting.play(turn.move, turn.cards)
        return reports.game_report(opened, language)


@api.get("/games/<key>/hint")
def hint(key: str) -> reports.Report:
    language = _language()
    with _lobby() as lobby:
        sitting = lobby.find(key).sitting
        sitting.require_turn()
        roster = lobby.roster(sitting.game)
        adviser = roster.adviser_at(sitting.options)
        with blaming(adviser.name):
            advised = advice.hint(adviser, sitting.playing)
        return reports.hint_report(sitting, advised, name_of(roster.adviser), language)


@api.get("/games/<key>/record")
def record(key: str) -> Response:
    with _lobby() as lobby:
        sitting = lobby.find(key).sitting
        if not sitting.is_over:
            message = "a record shows every card, so it comes when the game is over"
            raise Refusal("notOver", message, 409)
        download = {"Content-Disposition": f"attachment; filename={sitting.file_stem()}.json"}
        return Response(sitting.record().to_json(), headers=download, mimetype="application/json")


@api.post("/replays")
def replay() -> reports.Report:
    """The body is the record itself. Nothing of it is kept."""
    return reports.replay_report(*_replay(), _language())


@api.post("/reviews")
def judge() -> tuple[reports.Report, int]:
    """The body is a record. With `poll`, a review that is not ready tells its progress."""

    def start() -> ReviewJob:
        checked, seat = _replay()
        check_reviewable(checked.game)
        return ReviewJob(checked, seat or 0)

    language = _language()
    key = hashlib.sha256(_content("record")).digest(), request.args.get("seat") or "0"
    job: ReviewJob = current_app.config["REVIEWS"].find(key, start)
    if not wait([job.result], _SECONDS_A_POLL if "poll" in request.args else None).done:
        return {"done": job.done, "total": job.total}, 202
    return review_in_words(job.replay, job.result.result(), language), 200


def _let_opponents_play(sitting: Sitting, seconds: float) -> None:
    end = time.monotonic() + seconds
    while True:
        with blaming(sitting.opponent_on_turn.name):
            sitting.let_opponent_play()
        if sitting.is_over or sitting.is_persons_turn or time.monotonic() >= end:
            return


@contextmanager
def _lobby() -> Iterator[Lobby]:
    """For one request at a time."""
    with current_app.config["LOCK"]:
        yield current_app.config["LOBBY"]


def _language() -> str:
    return find_language(request.args.get("language", "en"))


def _replay() -> tuple[Replay, int | None]:
    """The record in the body, and the seat that is asked for."""
    with refusing("notRecord"):
        data = _json("record")
        with refusing("newerRecord"):
            refuse_newer(data, FORMAT_VERSION, RecordError, "record")
    with refusing("position" if isinstance(data, dict) and "seats" in data else "notRecord"):
        given = Record.from_data(data, "record")
    if len(given.moves) > MAX_REPLAY_MOVES:
        message = f"the page shows {MAX_REPLAY_MOVES:,} moves at most; use vandtia replay"
        raise Refusal("tooLong", message, limit=MAX_REPLAY_MOVES)
    seat, text = None, request.args.get("seat")
    if text:
        number = int(text) if re.fullmatch("[0-9]", text) else text
        seat = whole_number("seat", number, 0, given.players - 1)
    try:
        return Replay(given), seat
    except RecordError as fault:
        if "move" in fault.cause:
            raise Refusal("wrongMove", str(fault), number=fault.cause["move"]) from None
        raise Refusal("wrongRecord", str(fault)) from None


def _content(source: str) -> bytes:
    if not request.is_json:  # A form on another site cannot send this type.
        abort(415, "the body must be of the type application/json")
    # Werkzeug cuts a body of no stated length at the limit without a word, so it gets a byte more.
    request.max_content_length = MAX_REQUEST_BYTES + 1
    if (request.content_length or len(request.get_data())) > MAX_REQUEST_BYTES:
        message = f"the {source} is larger than the limit of {MAX_REQUEST_BYTES // 2**20} MiB"
        raise Refusal("tooLarge", message, 413)
    return request.get_data()


def _json(source: str) -> Any:
    try:
        return parse_json(_content(source).decode("utf-8-sig"), InputError, source)
    except UnicodeDecodeError:
        raise InputError(f"the {source} is not in UTF-8") from None


def _body(schema: type[Body]) -> Body:
    return schema.parse(_json("request"), InputError)


def create_app(lobby: Lobby, secret: str | None = None) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise.
    app = Flask(__name__)
    app.config.update(LOBBY=lobby, LOCK=threading.Lock(), REVIEWS=ReviewJobs())
    access.guard(app, secret)
    app.register_blueprint(api)
    app.add_url_rule("/", "page", lambda: app.send_static_file("index.html"))
    app.add_url_rule(
        "/cards.png", "cards", lambda: Response(_cards(_language()), mimetype="image/png")
    )
    app.register_error_handler(Refusal, lambda r: ({"error": str(r), "cause": r.cause}, r.status))
    app.register_error_handler(InputError, lambda mistake: ({"error": str(mistake)}, 400))
    app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
    return app


def listen(
    lobby: Lobby, port: int | None, host: str | None = None
) -> tuple[BaseWSGIServer, list[str]]:
    """A server, ready for `serve_forever`, and the links to it. With a `host` they hold a secret.

    Without `port` it takes the usual one, or any other.
    """
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    ports = (USUAL_PORT, 0) if port is None else (whole_number("port", port, 0, 65_535),)
    family, address = _address_of(access.LOOPBACK if host is None else host)
    secret = None if host is None else access.new_secret()
    for attempt in ports:
        try:
            with socket.create_server((address, attempt), family=family) as listener:
                app = create_app(lobby, secret)
                server = make_server(address, attempt, app, threaded=True, fd=listener.fileno())
                return server, access.links(address, server.port, secret)
        except OSError as fault:
            cause = os.strerror(fault.errno or 0).lower()
    place = address if port is None else f"{address}, port {port}"
    raise OptionError(f"cannot serve on {place}: {cause}")


def _address_of(host: str) -> tuple[socket.AddressFamily, str]:
    try:
        family, *_, address = min(socket.getaddrinfo(host.strip().strip("[]"), None))
    except (OSError, ValueError):
        wanted = "an address of this machine, or 0.0.0.0 for them all"
        raise OptionError(f"--host takes {wanted}, not {brief(host)}") from None
    return family, str(address[0])


def serve(lobby: Lobby, port: int | None, host: str | None, opens_browser: bool) -> None:
    server, (link, *others) = listen(lobby, port, host)
    print(
        f"The table is at {link} (Ctrl-C closes it)", *(f"and at {it}" for it in others), sep="\n"
    )
    if host is not None:
        access.print_qr_code(link)
        print("Whoever has the link can play and discard your games. It is not encrypted.")
    sys.stdout.flush()
    if opens_browser:  # A browser in the terminal would not return before it is closed.
        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
    server.serve_forever()
    lobby.close()


@cache
def _cards(language: str) -> bytes:
    file = BytesIO()
    card_sheet(_CARD_WIDTH, language).save(file, "PNG", compress_level=1)
    return file.getvalue()
