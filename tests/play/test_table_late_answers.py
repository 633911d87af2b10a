"""In real Chromium: an answer that comes late wipes no message, and undoes nothing newer."""

from contextlib import contextmanager
from pathlib import Path

import pytest
from pages import deal, step
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

RECORD = Path(__file__).parents[1] / "fixtures" / "record_vandtia.json"
COUNT_REQUESTS = """() => {
    const { fetch } = window;
    window.unanswered = 0;
    window.fetch = async (...request) => {
        unanswered += 1;
        try {
            const response = await fetch(...request);
            await response.clone().text();
            return response;
        } finally {
            setTimeout(() => (unanswered -= 1), 20);
        }
    };
}"""


@contextmanager
def late_answer(page, path, act):
    """What `act` asks of `path` is answered as things stand, but reaches the page after the block.

    The page has then dealt with that, and with all that it went on to ask.
    """
    held = []
    page.evaluate(COUNT_REQUESTS)
    page.route(f"**/api/{path}?*", lambda route: held.append((route, route.fetch())), times=1)
    act()
    while not held:
        page.evaluate("0")
    yield
    wait_for_answers(page, but=1)
    [(route, response)] = held
    route.fulfill(response=response)
    wait_for_answers(page)


def wait_for_answers(page, but=0):
    page.wait_for_function("(but) => unanswered === but", arg=but)


def choose_file(page, name, content=b"{}"):
    file = {"name": name, "mimeType": "application/json", "buffer": content}
    page.set_input_files("#record-file", file)


@pytest.mark.parametrize("path", ["menu", "tables"])
def test_the_form_keeps_the_message_of_a_file(page, path):
    with late_answer(page, path, page.locator("#setup .language").click):
        choose_file(page, "tom.json")
        expect(page.locator("#setup-problem")).to_contain_text("tom.json")
    assert "tom.json: Det här är inget" in page.inner_text("#setup-problem")
    page.select_option("#players", "3")
    expect(page.locator("#setup-problem")).to_be_empty()


def test_the_message_is_of_the_last_file(page):
    with late_answer(page, "replays", lambda: choose_file(page, "first.json")):
        choose_file(page, "second.json")
        expect(page.locator("#setup-problem")).to_contain_text("second.json")
    assert "second.json" in page.inner_text("#setup-problem")


def test_the_form_is_in_the_last_language(page):
    before, switch = page.inner_text("#opponents"), page.locator("#setup .language").click
    with late_answer(page, "menu", switch):
        switch()
    assert page.inner_text("#opponents") == before


def test_a_game_that_is_on_its_way_comes_in_the_last_language(page):
    page.select_option("#seat", "0")
    with late_answer(page, "games/*", page.locator("#deal").click):
        page.click("#setup .language")
    assert "Din tur" in page.inner_text("#status")


def test_a_change_of_language_undoes_no_move(page):
    deal(page, "Vändåtta", 2)
    page.route("**/step?*", lambda route: route.fulfill(json={"step": 0}))
    with late_answer(page, "games/*", page.locator("nav .language").click):
        page.click("[data-move=draw]")
        expect(page.locator("#felt")).to_have_attribute("data-step", "1")
    assert step(page) == "1"


def test_a_move_undoes_no_change_of_language(page):
    deal(page, "Vändåtta", 2)
    with late_answer(page, "games/*/moves", page.locator("[data-move=draw]").click):
        page.click("nav .language")
    assert "Du drog" in page.inner_text("#told")


def test_a_replay_is_seen_from_the_last_seat_chosen(page):
    page.set_input_files("#record-file", RECORD)
    page.wait_for_selector("#viewer")
    with late_answer(page, "replays", lambda: page.select_option("#viewer", "2")):
        page.select_option("#viewer", "1")
    assert page.locator('#own .down [data-card="?"]').count() == 3
    assert page.get_attribute("#own .seat", "data-seat") == "1"


def test_the_form_does_not_open_over_a_game_that_has_come_back(page):
    deal(page, "Vändåtta", 2)
    with late_answer(page, "menu", page.go_back):
        page.go_forward()
        page.wait_for_selector("#ask-hint")
    assert not page.is_visible("#setup")


@pytest.mark.parametrize(
    ("path", "sign"), [("games", "Dealing"), ("replays", "Reading the record")]
)
def test_a_slow_answer_is_waited_for_with_a_sign_of_work(page, path, sign):
    def act():
        page.click("#deal") if path == "games" else page.set_input_files("#record-file", RECORD)

    with late_answer(page, path, act):
        expect(page.get_by_text(sign)).to_be_visible()
    expect(page.locator("#busy")).to_be_hidden()
