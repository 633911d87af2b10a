"""Who may reach the browser table: this machine alone, or whoever has the link with its secret."""

import ipaddress
import secrets
import socket

import psutil
import segno
from flask import Flask, abort, redirect, request
from werkzeug import Response

from vandtia_env.play.refusals import Refusal

LOOPBACK = "127.0.0.1"

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_SECRET = "Open the link that vandtia play has printed, or scan its QR code."
_NO_SECRET_IN_SWEDISH = "Öppna länken som vandtia play har skrivit ut, eller skanna QR-koden."


def new_secret() -> str:
    return secrets.token_urlsafe(16)


def guard(app: Flask, secret: str | None) -> None:
    """Without a secret, only the loopback's own names may be used, so that no other site can point
    its name here. With one any may, as a browser gives its cookie to no other name."""
    if secret is None:
        app.config["TRUSTED_HOSTS"] = [LOOPBACK, "localhost"]
    else:
        app.before_request(lambda: _require(secret))

    @app.before_request
    def refuse_other_sites() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "requests from other sites are refused")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _require(secret: str) -> Response | None:
    """The link's secret goes into a cookie, and out of the address bar."""
    cookie = f"table-{request.environ['SERVER_PORT']}"  # Ports share their cookies.
    in_link, in_cookie = (
        secrets.compare_digest(given.encode(errors="replace"), secret.encode())
        for given in (request.args.get("token", ""), request.cookies.get(cookie, ""))
    )
    if in_link and request.path == "/":
        response = redirect("/")
        response.set_cookie(cookie, secret, max_age=30 * 24 * 3600, httponly=True, samesite="Lax")
        return response
    if in_link or in_cookie:
        return None
    if request.path == "/":
        return Response(f"{_NO_SECRET}\n{_NO_SECRET_IN_SWEDISH}\n", 403, mimetype="text/plain")
    raise Refusal("noSecret", _NO_SECRET, 403)


def links(host: str, port: int, secret: str | None) -> list[str]:
    """For a server that is bound to `host`. The first is the likeliest to be in a phone's reach."""
    bound = ipaddress.ip_address(host)
    hosts = _own_addresses(bound.version) if bound.is_unspecified else [host]
    names = [f"[{name}]" if bound.version == 6 else name for name in hosts]
    return [f"http://{name}:{port}/" + (f"?token={secret}" if secret else "") for name in names]


def _own_addresses(version: int) -> list[str]:
    """A home's network comes before those of containers and tunnels, and the loopback last."""
    family, states = socket.AF_INET6 if version == 6 else socket.AF_INET, psutil.net_if_stats()
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family == family and name in states and states[name].isup
    ]
    found.sort(key=lambda it: (it.is_loopback, not str(it).startswith(("192.168.", "10."))))
    return [str(address) for address in found if not address.is_link_local]


def print_qr_code(link: str) -> None:
    segno.make_qr(link).terminal(compact=True, border=2)
