"""The table in real Chromium."""

import json
import re
from pathlib import Path

import pytest
from pages import cards, click_a_move, deal, deal_position, step, visit, wait_for_turn_after
from playwright.sync_api import expect

from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.lobby import Order

pytestmark = pytest.mark.slow

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize(
    ("title", "players", "seed", "expected"),
    [
        ("Vändtia", 2, 7, ["table", "stack", "x2", "chance", "flip"]),
        ("Vändåtta", 3, 57, [" as ", "draw", "lappen"]),
    ],
)
def test_a_whole_game_by_clicking_and_its_replay(page, lobby, title, players, seed, expected):
    lobby.seed = seed
    page.locator("#games label", has_text=title).click()
    if title == "Vändåtta":
        page.select_option("[name=lappen]", "manual")
    deal(page, title, players, *["swap"] * (title == "Vändtia"))
    while page.locator("#ask-hint").count():
        click_a_move(page)
    ending = page.inner_text("#status")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    replay = Replay(Record.load(download.value.path()))
    turns = [position["turn"] for position in replay.positions()]
    own = [move for move, turn in zip(replay.moves, turns, strict=False) if turn == 0]
    assert replay.result.ending == "finished"
    assert (ending == "You won") == (replay.result.winners == [0])
    assert [part for part in expected if any(part in move for move in own)] == expected

    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#count")).to_have_text(f"0 / {len(replay.moves)}")
    page.click("#forward")
    expect(page.locator("#log li")).to_have_count(1)
    page.keyboard.press("End")
    expect(page.locator("#status")).to_have_text(ending)


def test_keyboard_hint_reload_and_swedish(page):
    page.select_option("#pace", "500", force=True)
    deal(page, "Vändåtta", 2)
    page.keyboard.press("h")
    expect(page.locator("#hint")).to_contain_text(re.compile(r"champion.*\d+%.*of winning"))
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[data-move=draw]")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#told")).to_contain_text("You drew")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#own .slot").first).to_be_focused()
    page.locator("#own button").first.press("Enter")
    wait_for_turn_after(page, 1)

    table = page.locator("#felt").aria_snapshot()
    page.reload()
    page.wait_for_selector("#ask-hint")
    assert page.locator("#felt").aria_snapshot() == table

    page.get_by_role("button", name="Svenska").click()
    expect(page.locator("#status")).to_contain_text("Din tur")
    expect(page.locator("#log li").last).to_contain_text("Du drog")
    page.get_by_role("button", name="Regler").click()
    expect(page.locator("#rules")).to_contain_text("sägs ”lappen” åt dig")
    keys = """async (language) => {
        const paths = (x) => typeof x == "string" ? [(x.match(/{\\w+}/g) ?? []).sort()[0] ?? ""]
            : Object.entries(x).flatMap(([key, part]) => paths(part).map((p) => `${key}.${p}`));
        return paths((await import(`/static/words.${language}.js`)).default);
    }"""
    assert page.evaluate(keys, "sv") == page.evaluate(keys, "en")


def test_a_double_click_draws_one_card_and_three_quick_clicks_draw_three(page, lobby):
    for clicks, drawn in ((2, 1), (3, 3), (4, 3)):
        visit(page, lobby.open(Order(game="vandatta", opponents=["greedy"], seat=0)))
        held = page.locator("#own .hand .card").count()
        page.click("[data-move=draw]", click_count=clicks)
        expect(page.locator("#own .hand .card")).to_have_count(held + drawn)
        page.click("#ask-hint")
        page.wait_for_selector("#hint .row")
        assert step(page) == str(drawn)


def test_a_record_from_a_file_shows_names_as_text(page, tmp_path):
    record = json.loads((FIXTURES / "record_vandtia.json").read_text())
    record["agents"] = ["<img src=x onerror=f()>", "<b>Åsa</b>", "greedy"]
    (tmp_path / "cut.json").write_text(json.dumps(record)[:-9])
    page.set_input_files("#record-file", tmp_path / "cut.json")
    problem = "cut.json: This is not the record of a game, or it is damaged."
    expect(page.locator("#setup-problem")).to_have_text(problem)

    (tmp_path / "game.json").write_text(json.dumps(record, ensure_ascii=False), "utf-16")
    page.set_input_files("#record-file", tmp_path / "game.json")
    page.locator("#moment").fill("8")
    for place in ("#felt", "#log", "#viewer"):
        for name in record["agents"]:
            expect(page.locator(place)).to_contain_text(name)
    assert page.locator("img, #felt b, #log b").count() == 0

    expect(page.locator('#own .down [data-card="?"]')).to_have_count(0)
    page.select_option("#viewer", "1")
    expect(page.locator("#own .name")).to_have_text("<b>Åsa</b>")
    expect(page.locator('#own .down [data-card="?"]')).to_have_count(3)
    page.select_option("#pace", "500")
    page.click("#run")
    expect(page.locator("#log li").nth(15)).to_be_attached()


def test_a_match_pauses_for_the_count_and_keeps_a_score_table(page, lobby):
    seats = [{"hand": "5S"}, {"hand": "8C AD 3C"}, {"hand": "KH 4D"}]
    visit(page, deal_position(lobby, "vandatta", {"seats": seats, "pile": "5H"}, deals=3))
    page.click("#own button")
    expect(page.locator("#next-deal")).to_be_visible()
    assert cards(page, ".pile") == ["5H", "5S"]
    assert cards(page, "#others") == ["3C", "8C", "AD", "4D", "KH"]
    expect(page.locator("#others .seat").first).to_contain_text("16 points")
    expect(page.locator("#heading")).to_have_text("Vändåtta, deal 1 of 3")
    assert step(page) == "1"

    page.click("#next-deal")
    page.wait_for_selector("#ask-hint")
    expect(page.locator("#heading")).to_have_text("Vändåtta, deal 2 of 3")
    page.set_viewport_size({"width": 360, "height": 640})
    page.get_by_role("button", name="Scores").click()
    expect(page.locator("#scores tbody tr > *")).to_have_text(["1", "0", "16", "2"])
    expect(page.locator("#scores tfoot")).to_be_in_viewport()


def test_the_card_that_an_ace_made_the_person_draw_is_told(page, lobby):
    position = {"seats": [{"hand": "3C 4C"}, {"hand": "AH 9S 9D"}], "pile": "5H", "turn": 1}
    visit(page, deal_position(lobby, "vandatta", position | {"stock": "QD 2C 6C 7C"}))
    expect(page.locator("#log li").last).to_contain_text(re.compile("played A♥.*You got Q♦"))


def test_a_replay_stops_at_the_count_of_each_deal(page, lobby, tmp_path):
    rules = {"deals": 2, "hand_size": 4}
    sitting = lobby.find(
        lobby.open(Order(game="vandatta", opponents=["greedy"], rules=rules))
    ).sitting
    while not sitting.spectator.showdown():
        if sitting.is_persons_turn:
            sitting.play(sitting.legal_moves()[0])
        else:
            sitting.let_opponent_play()
    page.set_input_files("#record-file", sitting.save_in(tmp_path))
    page.locator("#moment").fill(str(len(sitting.moves)))
    expect(page.locator("#status")).to_contain_text("The hands are counted")
    assert cards(page, ".pile")[-1] == sitting.moves[-1].split()[1]
    page.click("#forward")
    expect(page.locator("#log li").first).to_contain_text("Deal 2 begins")
    expect(page.locator("#log li").nth(1)).to_contain_text("went out")
