"""The browser table for tests: a server on loopback, and its page in real Chromium."""

import shutil
import threading
from contextlib import contextmanager
from functools import partialmethod
from unittest import mock

import pytest
from playwright.sync_api import expect, sync_playwright

from vandtia_env.play.lobby import Order
from vandtia_env.play.server import listen
from vandtia_env.runner.single import SingleGame

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP = {"width": 1280, "height": 760}
ASKED_OR_ENDED = "#ask-hint, #status.ended"
PATIENCE = 90_000  # Milliseconds; the engine may have to be compiled.

expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.fail(
            "These tests need Chromium on the PATH. Get it with `sudo apt-get install chromium` "
            f"or your system's like; the names looked for are {', '.join(BROWSERS)}.",
            pytrace=False,
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


def deal_position(lobby, game, position, opponent="greedy", **rules):
    """The key of a game that starts from `position`, with the person in seat 0."""
    opponents = [opponent] * (len(position["seats"]) - 1)
    from_position = partialmethod(SingleGame.start, position=position)
    with mock.patch.object(SingleGame, "start", from_position):
        return lobby.open(Order(game=game, opponents=opponents, rules=rules, seat=0))


def play_out(lobby, game, opponents, **rules):
    """The key of a game that has ended, in which the person made the first move on offer."""
    key = lobby.open(Order(game=game, opponents=opponents, rules=rules, seat=0))
    with lobby.moving(key) as opened:
        while not (sitting := opened.sitting).is_over:
            if sitting.is_persons_turn:
                sitting.play(sitting.legal_moves()[0])
            else:
                sitting.let_opponent_play()
    return key


class Server:
    """It can be stopped, and started again on its port."""

    def __init__(self, lobby, host=None):
        self.port, self.host = 0, host
        self.start(lobby)
        self.address = f"http://127.0.0.1:{self.port}/"

    def start(self, lobby):
        self.lobby, (self._server, [self.link]) = lobby, listen(lobby, self.port, self.host)
        self.port = self._server.port
        self._thread = threading.Thread(target=self._server.serve_forever, args=[0.02])
        self._thread.start()

    def stop(self):
        self._server.shutdown()
        self._thread.join()


@contextmanager
def page_of(browser, server, **settings):
    """It must throw nothing, write nothing to its console, and ask nothing of any other server."""
    faults = []

    def watch(page):
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
        page.on("request", lambda sent: server.address in sent.url or faults.append(sent.url))

    with browser.new_context(**{"viewport": DESKTOP, "locale": "en"} | settings) as context:
        context.add_init_script("if (location.host) localStorage.pace ??= 0")
        context.on("page", watch)
        page = context.new_page()
        try:
            page.goto(server.link)
            page.wait_for_selector("#setup[open]")
            yield page
        finally:
            assert not faults, faults


def visit(page, key):
    """Paste a game's address, and wait until the table shows that game."""
    page.evaluate("(key) => { delete felt.dataset.step; location.hash = key; }", key)
    page.wait_for_selector("#felt[data-step]")


def deal(page, title, players, *house_rules):
    page.locator("#games label", has_text=title).click()
    page.select_option("#players", str(players))
    page.select_option("#seat", "0")
    for opponent in page.locator("#opponents select").all():
        opponent.select_option("greedy")
    for rule in house_rules:
        page.check(f"[name={rule}]")
    page.click("#deal")
    expect(page.locator("#setup")).to_be_hidden()
    page.wait_for_selector("#ask-hint")


def cards(page, place="#own .hand"):
    found = page.locator(f"{place} .card")
    return found.evaluate_all("(cards) => cards.map((card) => card.dataset.card)")


def step(page):
    return page.get_attribute("#felt", "data-step")


def wait_for_turn_after(page, earlier):
    page.wait_for_selector(f'#felt:not([data-step="{earlier}"]) :is({ASKED_OR_ENDED})')


def click_a_move(page):
    """Plays the first card that stands out, with all its fellows; else the first button."""
    earlier, cards = step(page), page.locator("#own button.slot")
    if cards.count():
        card = cards.first.locator(".card").get_attribute("data-card")
        cards.first.click()
        page.wait_for_selector(f'#felt:not([data-step="{earlier}"]), [aria-pressed="true"]')
        if step(page) == earlier:
            fellows = f'#own [aria-pressed="false"]:has([data-card^="{card[:-1]}"])'
            while page.locator('[data-move$="x2"]').count() and page.locator(fellows).count():
                page.locator(fellows).first.click()
            page.locator("#actions :is(.primary, .suit)").first.click()
    else:
        page.locator("#actions .primary").click()
    wait_for_turn_after(page, earlier)
