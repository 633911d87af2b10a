"""Every card and button is within reach of a finger, at every size of screen and of table."""

import pytest
from pages import deal_position, page_of, visit
from playwright.sync_api import expect

from vandtia_env import vandatta_v0

pytestmark = pytest.mark.slow

SIZES = [(320, 568), (360, 640), (375, 667), (390, 720), (768, 1024), (1280, 720), (1920, 1080)]
SIZES += [(height, width) for width, height in SIZES[:5]]
WITH_BARS = [*SIZES, (375, 553)]  # The last is what a browser's own bars leave of 375 by 667.
TIGHTEST = [(360, 640), (640, 360), (1280, 720)]
RANKS = ["3", "4", "5", "6", "7", "8", "9", "J", "Q", "K", "A", "2", "10"]

OUT_OF_REACH = """async () => {
    await new Promise(requestAnimationFrame);
    const SIDE = 24, isTiny = Math.min(innerWidth, innerHeight) < 360;
    const takesTouches = (control, left, top) => [0.5, SIDE / 2, SIDE - 1].every((x) =>
        [0.5, SIDE / 2, SIDE - 1].every((y) =>
            control.contains(document.elementFromPoint(left + x, top + y))));
    const isInReach = (control) => {
        const box = control.getBoundingClientRect();
        const isWhole = box.left >= 0 && box.top >= 0
            && box.right <= innerWidth && box.bottom <= innerHeight;
        const left = box.left + (box.width - SIDE) / 2;
        return isWhole && Math.min(box.width, box.height) >= SIDE
            && [box.top, box.top + (box.height - SIDE) / 2]
                .some((top) => takesTouches(control, left, top));
    };
    const controls = [
        ...document.querySelectorAll(":is(#felt, header, #review) :is(button, a, select)")];
    const faults = controls.filter((control) => control.checkVisibility() && !isInReach(control));
    const scrolling = [document.documentElement, felt, told, hint, ...(isTiny ? [] : [others])]
        .filter((box) => box.scrollHeight > box.clientHeight + 1
            || box.scrollWidth > box.clientWidth + 1);
    const own = document.querySelector("#own .seat").getBoundingClientRect();
    const overlapping = [...document.querySelectorAll(".heap, #hint")].filter((element) => {
        const { left, right, top, bottom } = element.getBoundingClientRect();
        return left < own.right && right > own.left && top < own.bottom && bottom > own.top;
    });
    return [...faults, ...scrolling, ...overlapping].map((it) => it.id || it.outerHTML);
}"""


def vandtia(players, hand, up, phase="play", their_up="2 10 A"):
    """The others get what two decks have left, and have been seen to take their hands."""
    left = RANKS * 8
    for card in f"3 {hand} {up} {' '.join([their_up] * (players - 1))}".split():
        left.remove(card)

    def take(count):
        return " ".join(left.pop() for _ in range(count))

    seats = [{"hand": hand, "up": up, "down": take(3)}]
    for _ in range(players - 1):
        theirs = take(3)
        seats.append({"hand": theirs, "known": theirs, "up": their_up, "down": take(3)})
    pile = "3" if phase == "play" else ""
    return {"phase": phase, "seats": seats, "pile": pile, "stock": take(3) if hand else ""}


def vandatta(players):
    left = [card for card in vandatta_v0.CARDS * 2 if card != "5H"]
    seats = [{"hand": left[1:52:2] + left[52:57], "score": 125}]
    seats += [{"hand": left[57 + 6 * seat :][:6], "score": 100} for seat in range(players - 1)]
    return {"seats": seats, "pile": "5H", "stock": left[:10:2], "deal": 9}


def crowded_games(lobby, players):
    """The key of each, and the card whose lifting brings most buttons."""
    thirty = " ".join(["9"] * 8 + RANKS[:6] * 3 + ["J", "Q", "K", "K"])
    stacked = "5 5 5 5 5 9 9 9 9 K K K K K"
    for position, lifted in [
        (vandtia(players, thirty, "4 J Q"), "9"),
        (vandtia(players, "", stacked), "5"),
        (vandtia(players, "3 4 K", "4 5 6", "stack", their_up="K 10 A"), "K"),
    ]:
        yield deal_position(lobby, "vandtia", position, decks=2, free_pickup=True), lifted
    yield deal_position(lobby, "vandatta", vandatta(players), decks=2, deals=12), "8"


def faults_by_size(page, sizes):
    faults = {}
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        faults[width, height] = page.evaluate(OUT_OF_REACH)
    return {size: found for size, found in faults.items() if found}


@pytest.fixture
def phone(browser, server):
    settings = {"has_touch": True, "is_mobile": True, "locale": "sv", "reduced_motion": "reduce"}
    with page_of(browser, server, **settings) as page:
        page.evaluate("document.body.style.opacity = 0")  # Painting would take most of the time.
        yield page


def test_every_card_and_button_can_be_touched_without_scrolling(phone, lobby):
    for players in range(2, 9):
        for number, (key, rank) in enumerate(crowded_games(lobby, players)):
            visit(phone, key)
            assert faults_by_size(phone, TIGHTEST[:1]) == {}, (players, number)
            phone.locator(f'#own button:has([data-card^="{rank}"])').last.tap()
            sizes = SIZES if players in (2, 8) else TIGHTEST
            assert faults_by_size(phone, sizes) == {}, (players, number, "lifted")


def test_so_can_those_of_a_count_a_hint_an_ended_game_and_a_replay(phone, lobby):
    position = vandatta(8)
    position["seats"][0]["hand"] = "5S"
    for deals, controls in ((12, ["#next-deal"]), (10, ["#open-replay", "#leave-replay"])):
        visit(phone, deal_position(lobby, "vandatta", position, decks=2, deals=deals))
        phone.tap("#ask-hint")
        phone.wait_for_selector("#hint .row")
        for control in ["#own button", *controls]:
            phone.wait_for_selector(control)
            assert faults_by_size(phone, WITH_BARS) == {}, control
            phone.tap(control)


def test_a_named_suit_and_a_long_hint_are_whole(phone, lobby):
    seats = [{"hand": "8S 8D 2D 3D JD QD AD"}, *({"hand": f"{r}C {r}H {r}S"} for r in "234567K")]
    phone.locator("#setup .language").tap()  # English has the longest name of a suit.
    for players in (2, 8):
        position = {"seats": seats[:players], "pile": "9C 10C JC 8C", "suit": "D"}
        visit(phone, deal_position(lobby, "vandatta", position, eight_on_eight=True))
        phone.tap("#ask-hint")
        expect(phone.locator("#hint .row")).to_have_count(8)
        expect(phone.locator("#hint .row").last).to_contain_text("6 other moves")
        assert faults_by_size(phone, WITH_BARS) == {}, players


def test_the_table_shows_all_again_as_soon_as_there_is_room(phone, lobby):
    """What has crowded the opponents out gives its room back a little at a time."""
    phone.set_viewport_size({"width": 375, "height": 667})
    visit(phone, next(crowded_games(lobby, 8))[0])
    shrinking, fresh = phone.evaluate(
        """async () => {
            const { fit } = await import("/static/fit.js");
            const layoutAt = (height, refit) => {
                told.style.height = `${height}px`;
                refit();
                return felt.className;
            };
            const heights = Array.from({ length: 80 }, (_, k) => 240 - 3 * k);
            return [fit, () => dispatchEvent(new Event("resize"))]
                .map((refit) => heights.map((height) => layoutAt(height, refit)));
        }"""
    )
    assert ("scrolling" in fresh[0], "scrolling" in fresh[-1]) == (True, False)
    assert shrinking == fresh


def test_a_review_leaves_room_for_its_replay(phone, lobby):
    seats = [{"hand": "10 K"}, {"hand": "A", "known": "A"}]
    visit(phone, deal_position(lobby, "vandtia", {"seats": seats, "pile": "9"}))
    phone.tap('#own button:has([data-card^="K"])')
    phone.tap("#open-review")
    phone.wait_for_selector("#review a")
    assert faults_by_size(phone, WITH_BARS) == {}
