"""In real Chromium: what the table tells a newcomer, and how it words hints and endings."""

import re
from datetime import date
from io import BytesIO

import pytest
from pages import deal_position, play_out, visit
from PIL import Image, ImageChops
from playwright.sync_api import expect

from vandtia_env import load_agent, vandatta_v0
from vandtia_env.play.lobby import Order

pytestmark = pytest.mark.slow


def test_a_newcomer_meets_greedy_and_is_told_that_the_champion_hoards(page, lobby):
    page.locator("#games label", has_text="Vändåtta").click()
    page.select_option("#players", "2")
    expect(page.locator("#opponents select")).to_have_value("greedy")
    expect(page.locator("#manners")).to_contain_text("champion hoards on purpose")
    page.uncheck("[name=free_draw]")
    expect(page.locator("#manners")).to_be_hidden()

    seats = [{"hand": "AS KS"}, {"hand": vandatta_v0.CARDS[:20]}]
    for opponent, remarks in (("champion", 1), ("greedy", 0)):
        visit(page, deal_position(lobby, "vandatta", {"seats": seats, "pile": "QS"}, opponent))
        assert page.locator("#others").get_by_text("hoards on purpose").count() == remarks
    page.click("#ask-hint")
    expect(page.locator("#hint")).to_contain_text("champion hoards on purpose")


@pytest.mark.parametrize(
    ("game", "rules", "outlook"),
    [
        ("vandtia", {}, r"Its chance of winning, in your seat: \d+%"),
        ("vandtia", {"preset": "shithead"}, r"Its chance of not coming last, in your seat: \d+%"),
        ("vandtia", {"play_to_last": True}, r"Its expected place, in your seat: [1-4]\.\d of 4"),
        ("vandatta", {"reward": "points"}, r"Expected reward: [+-]\d\.\d\d"),
    ],
)
def test_a_hint_is_worded_by_the_aim_of_the_table(page, lobby, game, rules, outlook):
    visit(page, lobby.open(Order(game=game, opponents=["greedy"] * 3, rules=rules, seat=0)))
    page.click("#ask-hint")
    expect(page.locator("#hint p")).to_have_text(re.compile(f"^{outlook}$"))


def test_a_hint_promises_no_more_than_the_table_pays(page, lobby):
    def boast(seen):
        masks = seen["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True), [0.46] * len(masks)

    lobby.adviser, rules = load_agent("champion", game="vandtia"), {"preset": "shithead"}
    lobby.adviser.assess = boast
    visit(page, lobby.open(Order(game="vandtia", opponents=["greedy"] * 3, rules=rules, seat=0)))
    with page.expect_response("**/hint?*") as hint:
        page.click("#ask-hint")
    assert hint.value.json()["value"] == 0.3333
    expect(page.locator("#hint p")).to_have_text(
        "Its chance of not coming last, in your seat: 100%"
    )


OUT_IN_TURN = {"seats": [{"hand": "5"}, {"hand": "6"}, {"hand": "3 4"}], "pile": "4"}
EVEN = [{"hand": "5S", "score": 9}, {"hand": "3C", "score": 8}, {"hand": "4C", "score": 20}]
AHEAD = [EVEN[0], EVEN[1] | {"score": 3}, EVEN[2]]


@pytest.mark.parametrize(
    ("game", "position", "rules", "english", "swedish"),
    [
        ("vandtia", OUT_IN_TURN, {}, "You won", "Du vann"),
        (
            "vandtia",
            OUT_IN_TURN,
            {"preset": "shithead"},
            "greedy 2 lost, and became the Shithead",
            "girig 2 förlorade och blev Shithead",
        ),
        (
            "vandtia",
            OUT_IN_TURN,
            {"play_to_last": True, "reward": "loser"},
            "greedy 2 came last, and lost",
            "girig 2 blev sist och förlorade",
        ),
        (
            "vandtia",
            OUT_IN_TURN,
            {"play_to_last": True},
            "You won · greedy 2 came last",
            "Du vann · girig 2 blev sist",
        ),
        (
            "vandatta",
            {"seats": EVEN, "pile": "5H", "deal": 1},
            {"deals": 2},
            "You and greedy 1 shared the win with the lowest total, 9 points",
            "Du och girig 1 delade på segern med lägst summa, 9 poäng",
        ),
        (
            "vandatta",
            {"seats": AHEAD, "pile": "5H", "deal": 1},
            {"deals": 2},
            "greedy 1 won with the lowest total, 4 points",
            "girig 1 vann med lägst summa, 4 poäng",
        ),
    ],
)
def test_an_ending_tells_what_decided_it(page, lobby, game, position, rules, english, swedish):
    visit(page, deal_position(lobby, game, position, **rules))
    page.click("#own button")
    expect(page.locator("#status")).to_have_text(english)
    expect(page.locator(".seat.lost .name")).to_have_text(["greedy 2"] * ("greedy 2" in english))
    page.click("nav .language")
    expect(page.locator("#status")).to_have_text(swedish)


def test_shithead_goes_by_its_name_and_keeps_the_special_cards(page):
    shithead, vandtia = (
        page.locator("#games label", has_text=it) for it in ("Shithead", "Vändtia")
    )
    page.select_option("[name=low_card]", "7")
    page.select_option("#preset", "shithead")
    expect(shithead.locator("input")).to_be_checked()
    vandtia.click()
    expect(page.locator("[name=swap]")).not_to_be_checked()
    shithead.click()
    expect(page.locator("#preset")).to_have_value("shithead")
    expect(page.locator("[name=low_card]")).to_have_value("7")

    page.click("#deal")
    expect(page.locator("#heading")).to_have_text("Shithead")
    page.click("#show-rules")
    expect(page.locator("#rules-title")).to_have_text("Shithead")
    expect(page.locator("#rules")).to_contain_text(re.compile("is the Shithead.*Each 7 is a low"))
    page.keyboard.press("Escape")
    page.click("#new-game")
    expect(page.locator("#unfinished li")).to_contain_text("Shithead for 2")


def test_in_swedish_the_cards_are_kn_d_k_and_e(page, lobby):
    seats = [{"hand": "JH QH KS AS 3C"}, {"hand": "4C 6C"}]
    visit(page, deal_position(lobby, "vandatta", {"seats": seats, "pile": "5H"}, skip_card="J"))
    with page.expect_response("**/cards.png?language=sv") as sheet:
        page.click("nav .language")
    english = page.request.get(sheet.value.url.partition("?")[0]).body()
    changes = ImageChops.difference(
        *(Image.open(BytesIO(it)) for it in (english, sheet.value.body()))
    )
    columns = [changes.crop((200 * k, 0, 200 * k + 200, changes.height)) for k in range(15)]
    assert [k for k, column in enumerate(columns) if column.getbbox()] == [9, 10, 12]

    page.click('#own [role=button]:has([data-card="AS"])')
    expect(page.locator("#told")).to_contain_text("E♠ har varken")
    page.click('#own button:has([data-card="JH"])')
    expect(page.locator("#log")).to_contain_text("Du lade Kn♥")
    page.click("#ask-hint")
    expect(page.locator("#hint")).to_contain_text("Lägg D♥")
    page.click("#show-rules")
    expect(page.locator("#rules")).to_contain_text(re.compile("kort: Kn.*valören Kn läggs"))


def test_the_cards_owed_are_the_next_players_while_a_set_goes_on(page, lobby):
    seats = [{"hand": "2H 2S 9C 9D"}, {"hand": "4C 6C"}, {"hand": "3D 4D"}]
    position = {"seats": seats, "pile": "5H", "stock": "KC KD KH QC"}
    visit(page, deal_position(lobby, "vandatta", position, draw_two_card="2"))
    page.click('#own button:has([data-card="2H"])')
    expect(page.locator("#signs")).to_have_text("2 cards owed by greedy 1")


def test_the_log_is_whole_and_a_download_has_the_date(page, lobby):
    key = play_out(lobby, "vandatta", ["greedy"], deals=12)
    lines = len(lobby.find(key).sitting.spectator.presenter.log)
    visit(page, key)
    expect(page.locator("#log li")).to_have_count(lines)
    log, today = page.locator("#log").inner_text(), date.today()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    name = rf"vandatta-({today}|{date.today()})-\d{{6}}\.json"
    assert re.fullmatch(name, download.value.suggested_filename)

    page.click("#open-replay")
    page.wait_for_selector("#viewer")
    page.keyboard.press("End")
    expect(page.locator("#log li")).to_have_count(lines)
    assert (lines > 300, page.locator("#log").inner_text()) == (True, log)
