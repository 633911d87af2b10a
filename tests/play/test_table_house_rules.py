"""In real Chromium: the house rules in the form, on the sheet and on the table."""

import re

import pytest
from pages import deal_position, visit
from playwright.sync_api import expect

from vandtia_env import load_agent, vandatta_v1, vandtia_v1

pytestmark = pytest.mark.slow

NOT_IN_THE_FORM = {
    "Vändtia": {"players", "max_moves", "preset"},
    "Vändåtta": {"players", "max_moves", "reward"},
}
CHANGE_EACH_RULE = """() => {
    const sheet = () => {
        document.getElementById("preview-rules").click();
        rules.close();
        return [...document.querySelectorAll("#rules p")].map((p) => p.textContent).join(" ");
    };
    const set = (field, key, value) => {
        field[key] = value;
        field.dispatchEvent(new Event("input"));
    };
    return Object.fromEntries([...document.querySelectorAll("#house-rules [name]")].map((field) => {
        const [key, value] = field.type == "checkbox" ? ["checked", !field.checked]
            : field.type == "number" ? ["value", field.max] : ["selectedIndex", 1];
        const before = sheet();
        set(field, key, value);
        return [field.name, [before, sheet()]];
    }));
}"""


def test_every_rule_is_in_the_form_and_changes_the_sheet_in_both_languages(page):
    for plain in ("Usual rules", "Vanliga regler"):
        expect(page.locator("#preset")).to_contain_text(plain)
        for game in (vandtia_v1.GAME, vandatta_v1.GAME):
            page.locator("#games label", has_text=game.title).click()
            sheets = page.evaluate(CHANGE_EACH_RULE)
            assert set(sheets) == set(game.options.model_fields) - NOT_IN_THE_FORM[game.title]
            assert [rule for rule, (old, new) in sheets.items() if old == new] == ["decks"]
            assert not re.search("undefined|null|[{_]", str(list(sheets.values())))
            page.select_option("#preset", "plain")
        page.locator("#setup .language").click()


def test_the_form_names_what_is_wrong_and_remembers_its_settings(page):
    problem = page.locator("#setup-problem")
    page.select_option("[name=low_card]", "7")
    page.select_option("[name=glass_card]", "7")
    expect(problem).to_have_text("“Low card” and “Glass card” cannot be the same rank.")
    page.select_option("[name=glass_card]", "")
    page.check("[name=sevens_reset]")
    expect(problem).to_have_text("“Low card” and “Sevens reset” cannot both have the seven.")
    page.select_option("#preset", "plain")
    page.select_option("[name=reward]", "loser")
    expect(problem).to_contain_text("needs “Play to the last”")

    page.locator("#games label", has_text="Vändåtta").click()
    page.select_option("#players", "6")
    page.fill("[name=decks]", "1")
    page.click("#deal")
    expect(problem).to_contain_text("One deck is not enough")
    expect(page.locator("#deal")).to_be_enabled()
    page.fill("[name=decks]", "")
    page.fill("[name=deals]", "101")
    page.click("#deal")
    expect(problem).to_have_text("Deals must be a whole number from 1 to 100.")
    expect(page.locator("#deal")).to_be_enabled()
    page.fill("[name=deals]", "")
    page.fill("[name=hand_size]", "5")
    page.select_option("#seat", "0")

    page.reload()
    page.click("#deal")
    expect(page.locator("#others .seat")).to_have_count(5)
    expect(page.locator("#in-force")).to_have_text("House rules Cards dealt: 5")


def test_shithead_is_one_choice_and_an_older_agent_gives_way(page, lobby):
    lobby.adviser = load_agent("champion:1", game="vandtia")
    lobby.opponents = [lobby.adviser]
    page.reload()
    opponent = page.locator("#opponents select")
    opponent.select_option("champion:1")
    page.select_option("#preset", "shithead")
    expect(page.locator("#unable")).to_contain_text(re.compile("champion:1.*Lowest starts"))
    expect(opponent).to_have_value("champion")
    expect(opponent.locator("[value='champion:1']")).to_be_disabled()
    page.select_option("#preset", "plain")
    expect(opponent).to_have_value("champion:1")

    page.select_option("#preset", "shithead")
    page.click("#deal")
    page.click("#ask-hint")
    expect(page.locator("#hint")).to_contain_text(re.compile("from champion.*:1 cannot see"))
    sitting = lobby.find(page.url.partition("#")[2]).sitting
    shithead = vandtia_v1.GAME.parse_options({"preset": "shithead"})
    assert sitting.options.model_dump() == shithead.model_dump()
    page.click("#show-rules")
    expect(page.locator("#rules")).to_contain_text("only that one loses")
    expect(page.locator("#rules")).not_to_contain_text("take a chance")


def test_glass_and_a_pick_up_with_a_card_are_shown_and_played(page, lobby):
    seats = [{"up": "4 5", "down": "6"}, {"hand": "J Q K", "down": "A"}]
    rules = {"glass_card": "3", "pickup_with_up": True}
    visit(page, deal_position(lobby, "vandtia", {"seats": seats, "pile": "9 3"}, **rules))
    expect(page.locator("#signs")).to_have_text("Under the glass: 9")
    expect(page.locator("#own button")).to_have_count(0)
    page.locator("#own .up .slot").first.click()
    expect(page.locator("#told")).to_contain_text(re.compile("9.*glass|glass.*9"))
    page.click('[data-move="pickup with 5"]')
    expect(page.locator("#own .hand .card")).to_have_count(3)
    expect(page.locator('#own .up [data-card^="4"]')).to_have_count(1)


def test_a_barred_last_card_tells_why_and_a_player_who_is_out_can_skip(page, lobby):
    others = [{"hand": "5 6 7", "down": "J Q"}, {"hand": "4 8 9", "down": "K 3"}]
    rules = {"no_special_finish": True, "play_to_last": True}
    visit(page, deal_position(lobby, "vandtia", {"seats": [{"hand": "A"}, *others]}, **rules))
    page.locator("#own .slot").click()
    expect(page.locator("#told")).to_contain_text(re.compile("out on|last card"))

    page.select_option("#pace", "2000")
    visit(page, deal_position(lobby, "vandtia", {"seats": [{"hand": "3"}, *others]}, **rules))
    page.locator("#own .slot").click()
    page.click("#skip")
    page.wait_for_selector("#status.ended")
    expect(page.locator("#others")).to_contain_text("last")


def test_the_direction_and_the_cards_owed_are_shown(page, lobby):
    seats = [{"hand": "5S JH 9C"}, {"hand": "2C 4C 6C"}, {"hand": "2H 3D 4D"}]
    position = {"seats": seats, "pile": "5H", "stock": "KC KD KH QC"}
    rules = {"reverse_card": "J", "draw_two_card": "2"}
    visit(page, deal_position(lobby, "vandatta", position, **rules))
    expect(page.locator("#signs")).to_have_text("↻ Clockwise")
    page.click('#own button:has([data-card="JH"])')
    expect(page.locator("#signs span")).to_have_text(["↺ Anticlockwise", "4 cards owed by you"])
    page.click("[data-move=draw]")
    expect(page.locator("#own .hand .card")).to_have_count(2 + 4)
