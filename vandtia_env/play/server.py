"""The web server of the browser table. It answers its own page on this machine, and no other."""

import logging
import mimetypes
import os
import socket
import threading
from functools import cache
from io import BytesIO

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import BaseWSGIServer, make_server

from vandtia_env.display.cards import card_sheet
from vandtia_env.errors import InputError, OptionError
from vandtia_env.play.lobby import Lobby
from vandtia_env.play.refusals import Refusal
from vandtia_env.play.routes import api
from vandtia_env.schema import whole_number

HOST, USUAL_PORT = "127.0.0.1", 8710

_CARD_WIDTH = 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(lobby: Lobby) -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # The registry of Windows may say otherwise.
    app = Flask(__name__)
    app.config.update(LOBBY=lobby, LOCK=threading.Lock(), TRUSTED_HOSTS=[HOST, "localhost"])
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

    app.register_error_handler(Refusal, lambda r: ({"error": str(r), "cause": r.cause}, r.status))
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
