"""In real Chromium: nothing that happens by accident loses a game, or goes unsaid."""

import json
import re
from pathlib import Path

import pytest
from clients import new_lobby
from pages import cards, click_a_move, deal, step, visit, wait_for_turn_after
from playwright.sync_api import expect

from vandtia_env.play.lobby import Order

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_restart_of_the_server_is_noticed_and_the_game_goes_on(page, server, tmp_path):
    deal(page, "Vändåtta", 3)
    click_a_move(page)
    before, at = cards(page), step(page)
    server.stop()
    expect(page.locator("#problem")).to_contain_text("The table does not answer")
    with page.expect_event("requestfailed", lambda sent: "/moves" in sent.url):
        page.locator("#actions [data-move]").first.click()

    server.start(new_lobby(tmp_path / "state"))
    expect(page.locator("#problem")).to_be_hidden()
    assert (cards(page), step(page)) == (before, at)
    click_a_move(page)

    before = cards(page)
    page.goto(server.address)
    expect(page.locator("#unfinished li")).to_contain_text("Vändåtta for 3")
    expect(page.get_by_role("button", name="Continue")).to_be_focused()
    page.keyboard.press("Enter")
    page.wait_for_selector("#ask-hint")
    assert cards(page) == before


def test_the_address_names_the_game_on_the_table(page, lobby):
    for _ in range(3):
        page.keyboard.press("Escape")
    expect(page.locator("#deal")).to_be_visible()
    deal(page, "Vändåtta", 2)
    first, address = cards(page), page.url
    page.locator("#new-game").press("Enter")
    expect(page.get_by_role("button", name="Continue")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#setup")).to_be_hidden()
    assert (cards(page), page.url) == (first, address)

    visit(page, lobby.open(Order(game="vandtia", opponents=["greedy"], seat=0)))
    expect(page.locator("#heading")).to_have_text("Vändtia")
    page.go_back()
    expect(page.locator("#heading")).to_have_text("Vändåtta")
    assert cards(page) == first

    page.set_input_files("#record-file", FIXTURES / "record_vandtia.json")
    expect(page.locator("#count")).to_contain_text("0 / ")
    page.reload()
    page.click("#leave-replay")
    page.wait_for_selector("#ask-hint")
    assert cards(page) == first

    page.evaluate("location.hash = 'unknown'")
    expect(page.locator("#setup-problem")).to_have_text("That game is no longer open.")
    assert cards(page) == []
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Discard").first.click()
    expect(page.locator("#unfinished li")).to_have_count(1)


def test_a_tab_that_is_out_of_date_says_so_and_catches_up(page, lobby):
    deal(page, "Vändåtta", 2)
    key = page.url.partition("#")[2]
    page.route("**/step?*", lambda route: route.fulfill(json={"step": 0}))
    for drawn in (1, 2):
        with lobby.moving(key) as elsewhere:
            elsewhere.sitting.play("draw")
        if drawn == 1:
            page.click("[data-move=draw]")
        else:
            page.unroute("**/step?*")
        expect(page.locator("#problem")).to_contain_text("another tab")
        assert step(page) == str(drawn)
        page.click("#problem button")


def test_a_request_that_fails_on_an_opponents_turn_is_made_again(page):
    deal(page, "Vändtia", 2)
    failed = []

    def fail_once(route):
        if "move" in route.request.post_data_json or failed:
            route.continue_()
        else:
            failed.append(route.abort())

    page.route("**/moves?*", fail_once)
    page.click("[data-move=done]")
    wait_for_turn_after(page, 0)
    assert (len(failed), step(page) != "1") == (1, True)
    expect(page.locator("#problem")).to_be_hidden()


def test_a_record_that_is_not_saved_or_downloaded_is_told_of(page, lobby, tmp_path):
    lobby.records = tmp_path / "taken"
    lobby.records.touch()
    rules = {"max_moves": 1}
    visit(page, lobby.open(Order(game="vandtia", opponents=["greedy"], seat=0, rules=rules)))
    page.click("[data-move=done]")
    expect(page.locator("#problem")).to_contain_text(f"could not be saved in {lobby.records}")
    page.route("**/record?*", lambda route: route.abort())
    page.get_by_role("link", name="Download").click()
    expect(page.locator("#problem")).to_contain_text("The record was not downloaded.")


def test_a_wrong_file_gets_a_plain_message_in_swedish(page, tmp_path):
    record = json.loads((FIXTURES / "record_vandtia.json").read_text())
    page.locator("#setup .language").click()
    for name, content, message in [
        ("bild.png", "\x89PNG\0", "Det här är inget sparat parti"),
        ("tom.json", "", "Det här är inget sparat parti"),
        ("läge.json", record["start"], "Det här är en ställning"),
        ("ny.json", record | {"format_version": 9}, "Partiet är sparat av en nyare version"),
        (
            "fel.json",
            record | {"moves": [record["moves"][0], "flip"]},
            "Drag 2 i partiet är inte möjligt",
        ),
        ("stor.json", "x" * 2**22, "Sidan tar partier på högst 1 MiB"),
    ]:
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        page.set_input_files("#record-file", tmp_path / name)
        expect(page.locator("#setup-problem")).to_have_text(re.compile(f"^{name}: {message}"))

    unfinished = record | {"moves": record["moves"][:5], "result": None}
    (tmp_path / "halv.json").write_text(json.dumps(unfinished))
    page.set_input_files("#record-file", tmp_path / "halv.json")
    expect(page.locator("#status")).to_contain_text("partiet spelades inte klart")
