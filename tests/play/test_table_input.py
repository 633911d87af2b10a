"""In real Chromium: the mouse, a finger and the keyboard make the moves that are meant."""

from pathlib import Path

import pytest
from pages import cards, deal_position, page_of, step, visit
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

RECORD = Path(__file__).parents[1] / "fixtures" / "record_vandtia.json"
STOCK = "KC KD KH QC"
GOING_OUT = {"seats": [{"hand": "5S"}, {"hand": "8C AD"}], "pile": "5H"}
HIDDEN_FOCUS = """() => {
    const field = document.activeElement, { x, y, width, height } = field.getBoundingClientRect();
    const inside = (length) => Math.min(length / 2, 12);
    const seen = document.elementFromPoint(x + inside(width), y + inside(height));
    return field === document.body || field.contains(seen) ? null : field.outerHTML;
}"""


def click_again(page, selector, count=2):
    """As the later click of a double one, which lands on whatever has come under the pointer."""
    page.hover(selector)
    page.mouse.down(click_count=count)
    page.mouse.up(click_count=count)


def settled_step(page):
    """Once a hint has come, so has the answer to any move that was sent before it."""
    page.keyboard.press("h")
    page.wait_for_selector("#hint .row")
    return step(page)


@pytest.mark.parametrize("first", ["#next-deal", "[data-move=done]"])
def test_the_second_click_of_two_draws_no_card(page, lobby, first):
    seats = [{"hand": "5S 5C 9D 9H"}, {"hand": "3S 4D 6D"}]
    position = (
        GOING_OUT if first == "#next-deal" else {"seats": seats, "pile": "5H", "stock": STOCK}
    )
    visit(page, deal_position(lobby, "vandatta", position, deals=2))
    page.locator("#own button").last.click()
    page.click(first)
    page.wait_for_selector("[data-move=draw]")
    before = step(page)
    click_again(page, "[data-move=draw]")
    assert settled_step(page) == before


def test_a_double_tap_draws_one_card_on_a_phone_that_does_not_count_taps(browser, server, lobby):
    with page_of(browser, server, has_touch=True) as page:
        visit(page, deal_position(lobby, "vandatta", GOING_OUT | {"stock": STOCK}))
        page.evaluate(
            """async () => {
                for (const time of [1e6, 1e6 + 200]) {
                    const draw = document.querySelector("[data-move=draw]");
                    draw.dispatchEvent(new PointerEvent("pointerdown", { pointerType: "touch" }));
                    const tap = new MouseEvent("click", { detail: 1, bubbles: true });
                    draw.dispatchEvent(Object.defineProperty(tap, "timeStamp", { value: time }));
                    while (felt.dataset.step === "0") await new Promise(requestAnimationFrame);
                }
            }"""
        )
        assert settled_step(page) == "1"


def test_with_cards_lifted_the_pile_takes_them_and_the_stock_makes_no_move(page, lobby):
    position = {"seats": [{"hand": "9 9 9 3"}, {"hand": "4 5 5"}], "pile": "6", "stock": "K K"}
    visit(page, deal_position(lobby, "vandtia", position, free_pickup=True))
    page.select_option("#pace", "2000")
    for card in page.locator('#own button:has([data-card^="9"])').all()[1:]:
        card.click(position={"x": 8, "y": 30})
    page.click(".heap.stock")
    expect(page.locator("#told")).to_contain_text("You have lifted cards")
    page.click(".heap.pile")
    expect(page.locator("#log li").last).to_contain_text("You played 9")
    assert lobby.find(page.url.partition("#")[2]).sitting.moves[0] == "play 9x2"


@pytest.mark.parametrize(("up", "left"), [("4 5", "4"), ("5 5", "5")])
def test_a_click_on_the_pile_picks_it_up_with_a_face_up_card(page, lobby, up, left):
    position = {"seats": [{"up": up, "down": "6"}, {"hand": "J Q K", "down": "A"}], "pile": "9"}
    visit(page, deal_position(lobby, "vandtia", position, pickup_with_up=True))
    page.click(".heap.pile")
    if up == "4 5":
        expect(page.locator("#status")).to_contain_text("choose the face-up card")
        page.click('#own button:has([data-card^="5"])')
    expect(page.locator("#own .hand .card")).to_have_count(2)
    assert [card[0] for card in cards(page, "#own .up")] == [left]


@pytest.mark.parametrize("hand", ["5S 9D", "5S 5C"])
def test_under_manual_lappen_enter_says_it_and_the_cost_of_silence_is_stated(page, lobby, hand):
    position = {"seats": [{"hand": hand}, {"hand": "3C 4D 6D"}], "pile": "5H", "stock": STOCK}
    visit(page, deal_position(lobby, "vandatta", position, lappen="manual"))
    page.locator("#own button").last.press("Enter")
    if hand == "5S 5C":
        page.get_by_role("button", name="Done").press("Enter")
    expect(page.locator("[data-move=done]")).to_have_text("Keep quiet: draw 3")
    expect(page.locator("#status")).to_contain_text("costs three cards")
    expect(page.locator("[data-move=lappen]")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#log")).to_contain_text("You said lappen!")


def test_a_reload_after_next_deal_shows_the_new_deal(page, lobby):
    visit(page, deal_position(lobby, "vandatta", GOING_OUT, deals=3))
    page.select_option("#pace", "2000")
    page.route("**/moves?*", lambda sent: "move" in sent.request.post_data and sent.continue_())
    page.click("#own button")
    page.wait_for_selector("#next-deal")
    page.reload()
    page.click("#next-deal")
    page.reload()
    expect(page.locator("#heading")).to_have_text("Vändåtta, deal 2 of 3")
    assert step(page) == "1"


@pytest.mark.parametrize("size", [(1280, 720), (375, 553), (667, 375)])
def test_tab_reaches_nothing_that_is_hidden(page, lobby, size):
    def hidden_stops(key, times):
        found = []
        for _ in range(times):
            page.keyboard.press(key)
            found.append(page.evaluate(HIDDEN_FOCUS))
        return list(filter(None, found))

    page.set_viewport_size({"width": size[0], "height": size[1]})
    assert hidden_stops("Tab", 32) + hidden_stops("Shift+Tab", 32) == []
    visit(page, deal_position(lobby, "vandatta", GOING_OUT))
    page.evaluate("document.getElementById('show-panel').click()")
    assert hidden_stops("Tab", 12) == []


def test_the_keys_work_after_a_deal_and_on_the_fields(page, lobby):
    visit(page, deal_position(lobby, "vandatta", GOING_OUT))
    page.locator("#new-game").press("Enter")
    page.select_option("#seat", "0")
    page.locator("#deal").press("Enter")
    expect(page.locator("#heading")).to_have_text("Vändtia")
    expect(page.locator("#felt button:focus")).to_have_count(1)
    page.locator("#pace").press("h")
    expect(page.locator("#hint")).to_be_visible()

    page.set_input_files("#record-file", RECORD)
    page.select_option("#viewer", "1")
    expect(page.locator('#own .down [data-card="?"]')).to_have_count(3)
    for number, field in enumerate(["#viewer", "#pace", "#moment"], 1):
        page.locator(field).press("ArrowRight")
        expect(page.locator("#count")).to_contain_text(f"{number} / ")
    assert (page.input_value("#viewer"), page.input_value("#pace")) == ("1", "0")


@pytest.mark.parametrize("key", ["ArrowRight", "Tab"])
def test_a_card_that_cannot_be_played_takes_the_focus_and_tells_why(page, lobby, key):
    position = {"seats": [{"hand": "5S 9C"}, {"hand": "8C AD"}], "pile": "5H"}
    visit(page, deal_position(lobby, "vandatta", position))
    page.locator("#own button").press(key)
    expect(page.locator("#told")).to_have_text("9♣ has neither the suit nor the rank of 5♥.")
    page.keyboard.press("Enter")
    assert settled_step(page) == "0"
