"""In real Chromium: the review beside the replay, and the addresses of both."""

import re
from pathlib import Path

import pytest
from clients import held_reviews, new_lobby
from pages import cards, deal_position, play_out, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

RECORD = Path(__file__).parents[1] / "fixtures" / "record_vandtia.json"


@pytest.fixture
def lost(page, lobby):
    """The ten burns the pile, and then the king wins. The king first loses."""
    seats = [{"hand": "10 K"}, {"hand": "A"}]
    visit(page, key := deal_position(lobby, "vandtia", {"seats": seats, "pile": "9"}))
    page.click('#own button:has([data-card^="K"])')
    page.wait_for_selector("#open-review")
    return key


def marked(page):
    return [[card[:-1] for card in cards(page, f"#own .{it}")] for it in ("made", "advised")]


def test_a_mistake_is_shown_before_its_move_and_its_advice_stays(page, lost):
    page.click("#open-review")
    advice = page.locator("#review a")
    expect(advice).to_contain_text(re.compile("Move 1.*100% → 0%.*Chosen: Play K.*Better: Play 10"))
    expect(page.locator("#review")).to_contain_text("This is an estimate")
    assert advice.get_attribute("href") == f"#{lost}/review/0?seat=0"

    for control in (advice, page.locator("#chart .marker")):
        page.keyboard.press("End")
        expect(page.locator("#count")).to_have_text("2 / 2")
        expect(advice.get_by_text("Better: Play 10")).to_be_visible()
        assert (marked(page), page.inner_text("#chance")) == ([[], []], "0%")
        control.click()
        expect(page.locator("#count")).to_have_text("0 / 2")
        assert (marked(page), page.inner_text("#chance")) == ([["K"], ["10"]], "100%")
    assert cards(page, "#others") == ["?"]

    page.click("#review-replay")
    expect(page.locator("#review")).to_be_hidden()
    page.click("#leave-replay")
    expect(page.locator("#status")).to_have_text("greedy won")


def test_a_review_shows_its_progress_while_the_replay_goes_on_and_is_made_once(page):
    page.set_input_files("#record-file", RECORD)
    with held_reviews() as held:
        page.click("#review-replay")
        expect(page.locator("#review")).to_contain_text(re.compile(r"1 of \d+ decisions"))
        expect(page.locator("#review progress")).to_have_attribute("value", "1")
        page.click("#forward")
        expect(page.locator("#count")).to_contain_text("1 / ")
        held.may_go_on.set()
        page.wait_for_selector("#chart")
        page.reload()
        page.click("nav .language")
        expect(page.locator("#review h2")).to_contain_text("Vinstchanser")
    assert held.seats == [0]


@pytest.mark.parametrize("source", ["game", "file"])
def test_each_move_has_an_address_that_a_reload_keeps(page, lobby, source):
    if source == "game":
        visit(page, play_out(lobby, "vandtia", ["greedy"]))
        page.click("#open-replay")
    else:
        page.set_input_files("#record-file", RECORD)
    page.select_option("#viewer", "1")
    expect(page).to_have_url(re.compile(r"/replay/0\?seat=1$"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    table = page.locator("#felt").aria_snapshot()
    assert page.url.endswith("/replay/3?seat=1")
    page.reload()
    expect(page.locator("#count")).to_contain_text("3 / ")
    assert page.locator("#felt").aria_snapshot() == table

    page.evaluate("location.hash = location.hash.replace(/replay.*/, 'review/12')")
    page.wait_for_selector("#chart")
    page.reload()
    page.wait_for_selector("#chart")
    assert (page.inner_text("#count")[:4], page.input_value("#viewer")) == ("12 /", "")
    page.go_back()
    expect(page.locator("#count")).to_contain_text("3 / ")
    expect(page.locator("#review")).to_be_hidden()


def test_a_replay_and_its_review_recover_when_the_server_comes_back(page, server, tmp_path):
    page.set_input_files("#record-file", RECORD)
    page.locator("#moment").fill("8")
    server.stop()
    page.click("#review-replay")
    page.select_option("#viewer", "1")
    for place in ("#problem", "#review"):
        expect(page.locator(place)).to_contain_text("The table does not answer")
    server.start(new_lobby(tmp_path / "state"))
    expect(page.locator('#own .down [data-card="?"]')).to_have_count(3)
    page.wait_for_selector("#chart")
    expect(page.locator("#problem")).to_be_hidden()
    assert page.inner_text("#count").startswith("8 / ")
