"""The table in real Chromium."""

import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from vandtia_env import load_agent, vandtia_v0
from vandtia_env.envs.records import Record
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.lobby import Lobby, Order
from vandtia_env.play.server import listen

FIXTURES = Path(__file__).parents[1] / "fixtures"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
DESKTOP, PHONE = {"width": 1280, "height": 760}, {"width": 360, "height": 740}
ASKED_OR_ENDED = "#ask-hint, #status.ended"

PATIENCE = 90_000  # Milliseconds; the engine may have to be compiled.

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.fail(
            "These tests need Chromium on the PATH. Get it with `sudo apt-get install chromium` "
            f"or your system's like; the names looked for are {', '.join(BROWSERS)}.",
            pytrace=False,
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def lobby():
    game = vandtia_v0.GAME
    return Lobby(game, game.parse_options({}), [load_agent("greedy", game=game)], seed=2)


@pytest.fixture
def faults():
    """What the page writes to its console, throws, or asks of any other server."""
    found = []
    yield found
    assert found == []


@pytest.fixture
def page(browser, lobby, faults):
    with listen(lobby, 0) as server, browser.new_context(viewport=DESKTOP, locale="en") as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address, page = f"http://127.0.0.1:{server.port}/", context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.add_init_script("localStorage.pace ??= 0")
        page.goto(address)
        yield page
        page.close()
        server.shutdown()


def deal(page, title, players, *house_rules):
    page.locator("#games label", has_text=title).click()
    page.select_option("#players", str(players))
    page.select_option("#seat", "0")
    for opponent in page.locator("#opponents select").all():
        opponent.select_option("greedy")
    for rule in house_rules:
        page.check(f"[name={rule}]")
    page.click("#deal")
    page.wait_for_selector("#ask-hint")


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
    expect(page.locator("#hint")).to_contain_text(re.compile(r"champion.*\d+%.*Expected reward"))
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("[data-move=draw]")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("#told")).to_contain_text("You drew")
    expect(page.locator("#own button").first).to_be_focused()
    page.keyboard.press("Enter")
    wait_for_turn_after(page, 1)

    table = page.locator("#felt").aria_snapshot()
    page.reload()
    page.wait_for_selector("#ask-hint")
    assert page.locator("#felt").aria_snapshot() == table

    page.get_by_role("button", name="Svenska").click()
    expect(page.locator("#status")).to_contain_text("Din tur")
    expect(page.locator("#log li").last).to_contain_text("Du drog")
    page.get_by_role("button", name="Regler").click()
    expect(page.locator("#rules")).to_contain_text("Att tiga kostar tre kort")
    keys = """async (language) => {
        const paths = (x) => typeof x == "string" ? [""]
            : Object.entries(x).flatMap(([key, part]) => paths(part).map((p) => `${key}.${p}`));
        return paths((await import(`/static/words.${language}.js`)).default);
    }"""
    assert page.evaluate(keys, "sv") == page.evaluate(keys, "en")


def test_a_double_click_makes_one_move(page):
    page.set_viewport_size(PHONE)
    deal(page, "Vändåtta", 2)
    page.dblclick("[data-move=draw]", delay=150)
    page.click("#ask-hint")
    page.wait_for_selector("#hint .row")
    assert step(page) == "1"


@pytest.mark.parametrize("players", [2, 8])
def test_every_card_of_a_big_hand_can_be_read_at_any_width(page, lobby, players):
    key = lobby.open(
        Order(game="vandatta", opponents=["random"] * (players - 1), rules={"decks": 2})
    )
    sitting = lobby.find(key)
    while not (sitting.is_persons_turn and len(sitting.scene().seats[sitting.seat].hand) >= 30):
        if sitting.is_persons_turn:
            sitting.play(sitting.legal_moves()[-1])
        else:
            sitting.let_opponent_play()
    page.goto(f"{page.url}#{key}")
    page.reload()
    page.wait_for_selector("#ask-hint")
    corner_shows = """(slots) => slots.every((slot) => {
        slot.scrollIntoView({block: "center"});
        const box = slot.firstChild.getBoundingClientRect();
        const [x, y] = [box.x + 0.25 * box.width, box.y + 0.3 * box.height];
        return slot.contains(document.elementFromPoint(x, y));
    })"""
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        assert page.locator("#own .hand .slot").count() >= 30
        assert page.locator("#own .hand .slot").evaluate_all(corner_shows)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_a_record_from_a_file_shows_names_as_text(page, faults, tmp_path):
    record = json.loads((FIXTURES / "record_vandtia.json").read_text())
    record["agents"] = ["<img src=x onerror=f()>", "<b>Åsa</b>", "greedy"]
    (tmp_path / "cut.json").write_text(json.dumps(record)[:-9])
    page.set_input_files("#record-file", tmp_path / "cut.json")
    expect(page.locator("#setup-problem")).to_contain_text("not valid JSON")
    assert ["400" in fault for fault in faults] == [True]
    faults.clear()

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
