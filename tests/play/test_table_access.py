"""`--host`: the table for whoever has its link. Every server here is on the loopback."""

import re
import socket
import subprocess
import sys
from http.client import HTTPConnection
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import zxingcpp
from clients import deal, new_lobby
from pages import Server, click_a_move, page_of
from pages import deal as deal_by_clicking
from playwright.sync_api import expect

from vandtia_env.errors import OptionError
from vandtia_env.play.access import links
from vandtia_env.play.server import create_app, listen

SECRET = "0123456789abcdef"


@pytest.mark.parametrize("given", ["", "0123456789abcde", "0123456789abcdeF", "å"])
def test_without_the_secret_nothing_is_shown_or_changed(lobby, given):
    app = create_app(lobby, SECRET)
    owner, stranger = app.test_client(), app.test_client()
    assert owner.get(f"/?token={SECRET}").location == "/"
    path = deal(owner)
    before, key = owner.get(path).json, path.rpartition("/")[2]
    stranger.set_cookie("table-80", given)
    bodies = {"step": 0, "move": "done"}, {"game": "vandtia", "opponents": ["greedy"]}
    for rule in app.url_map.iter_rules():
        route = rule.rule.replace("<key>", key).replace("<path:filename>", "main.js")
        for method, body in ((method, body) for method in rule.methods for body in bodies):
            answer = stranger.open(route, method=method, query_string={"token": given}, json=body)
            assert (answer.status_code, "Set-Cookie" in answer.headers) == (403, False)
            assert key not in answer.text
    assert (owner.get(path).json, len(lobby.listing())) == (before, 1)


def test_with_the_secret_any_name_will_do_but_no_other_site(lobby):
    client = create_app(lobby, SECRET).test_client()
    route, host = f"/api/menu?token={SECRET}", {"Host": "kitchen.example:8710"}
    assert client.get(route, headers=host).status_code == 200
    assert client.get(route, headers=host | {"Origin": "http://cards.example"}).status_code == 403


@pytest.mark.slow
def test_the_link_lets_a_browser_play_until_the_server_has_a_new_one(browser, lobby, tmp_path):
    server = Server(lobby, host="127.0.0.1")
    try:
        with page_of(browser, server) as page:
            assert (page.url, page.evaluate("document.cookie")) == (server.address, "")
            deal_by_clicking(page, "Vändåtta", 2)
            click_a_move(page)
            server.stop()
            server.start(new_lobby(tmp_path / "state"))
            expect(page.locator("#problem")).to_contain_text("The table has a new link")
            other = page.context.new_page()
            other.goto(server.address)
            expect(other.locator("body")).to_contain_text("scan its QR code")
            other.goto(server.link)
            other.close()
            expect(page.locator("#problem")).to_be_hidden()
    finally:
        server.stop()


@pytest.mark.slow
def test_the_command_prints_a_qr_code_of_its_link():
    flags = "--host 127.0.0.1 --port 0 --no-browser"
    command = [sys.executable, "-X", "utf8", "-m", "vandtia_env", "play", *flags.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            link = re.search(r"http://(\S+?)(/\?token=\S{22})", server.stdout.readline())
            lines = []
            while (line := server.stdout.readline()).startswith(("█", "▀")):
                lines.append(line.rstrip("\n"))
            for route, status in (("/", 403), (link[2], 302)):
                table = HTTPConnection(link[1])
                table.request("GET", route)
                assert table.getresponse().status == status
                table.close()
        finally:
            server.terminate()
    rows = [[sign in lit for sign in line] for line in lines for lit in ("█▀", "█▄")]
    picture = np.kron(np.array(rows, np.uint8), np.full((8, 8), 255, np.uint8))
    assert zxingcpp.read_barcode(picture).text == link[0]


def test_the_links_for_every_network_begin_with_the_homes(monkeypatch):
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.2", "wlan0": "192.168.1.5"}
    entries = {k: [SimpleNamespace(family=socket.AF_INET, address=it)] for k, it in found.items()}
    states = {name: SimpleNamespace(isup=name != "eth0") for name in found}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    names = ["192.168.1.5", "172.17.0.1", "127.0.0.1"]
    assert links("0.0.0.0", 8710, "s") == [f"http://{name}:8710/?token=s" for name in names]
    assert links("::1", 8710, "s") == ["http://[::1]:8710/?token=s"]


@pytest.mark.parametrize("host", ["", " ", "a" * 300])
def test_a_host_that_is_no_address_is_refused(lobby, host):
    with pytest.raises(OptionError, match="--host takes an address of this machine"):
        listen(lobby, 0, host)
