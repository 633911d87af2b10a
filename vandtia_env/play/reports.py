"""What the page is told. It gets cards only from scenes, which hide what a seat has not seen."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from vandtia_env.display.words import Narrator, agent_name, labels, title_of, words_of
from vandtia_env.engine.game import Game, find_game
from vandtia_env.engine.presenter import Offer, Scene
from vandtia_env.engine.state import Options
from vandtia_env.envs.rendering import Spectator
from vandtia_env.envs.replaying import Replay
from vandtia_env.errors import InputError
from vandtia_env.play.advice import Advice
from vandtia_env.play.chances import outlook
from vandtia_env.play.lobby import Lobby, OpenGame, Order
from vandtia_env.play.refusals import Refusal
from vandtia_env.play.review import can_review
from vandtia_env.play.roster import all_rules, form_of, house_rules, load_named, strongest
from vandtia_env.play.sitting import Sitting, watch
from vandtia_env.support.extras import built_in

Report = dict[str, Any]


def menu_report(lobby: Lobby, language: str) -> Report:
    names = dict.fromkeys([*built_in, lobby.game.name])
    return {
        "games": [_menu_entry(lobby, find_game(name), language) for name in names],
        "game": lobby.game.name,
        "seat": lobby.seat,
        "language": lobby.language,
    }


def table_report(lobby: Lobby, order: Order) -> Report:
    """Whether the rules of an order go together, and who can then play."""
    try:
        game, options = lobby.table_for(order)
    except Refusal as refusal:
        return {"error": str(refusal), "cause": refusal.cause}
    roster = lobby.roster(game)
    manners = {name: game.presenter.manner_of(name, options) for name in roster.agents}
    stand_in = strongest(game, options).name
    return {"unable": roster.unable(options), "strongest": stand_in, "manners": manners}


def unfinished_report(lobby: Lobby, language: str) -> Report:
    games = []
    for played, key, stored in lobby.listing():
        if not stored.is_over:
            with suppress(InputError):
                opponents = _labels(list(dict.fromkeys(stored.opponents)), language)
                game, options = stored.table()
                title = title_of(game, options.variant, language)
                facts = {"title": title, "players": options.players, "played": played}
                games.append({"key": key, "opponents": opponents} | facts)
    return {"games": games}


def game_report(opened: OpenGame, language: str) -> Report:
    sitting = opened.sitting
    scene, spectator, legal = sitting.scene(), sitting.spectator, sitting.legal_moves()
    says = Narrator(scene, language)
    entries = spectator.presenter.log
    offers = {name: says.presenter.offer(scene, name) for name in legal}
    advice = legal and says.presenter.advice(scene, any(offer.held for offer in offers.values()))
    return _table_report(sitting.game, sitting.options, language) | {
        "step": sitting.step,
        **_moment_report(spectator, scene.viewer, language),
        "log": [says.tell(spectator.told(entry, scene.viewer)) for entry in entries],
        "choices": [_choice(name, offer, says) for name, offer in offers.items()],
        "barred": _barred(list(offers.values()), says) if legal else {},
        "advice": says.word(f"advice {advice}") if advice else "",
        "unsaved": opened.unsaved,
    }


def hint_report(sitting: Sitting, advice: Advice, wanted: str | None, language: str) -> Report:
    """`wanted` is the adviser that gives the hints wherever it can."""
    says, value = Narrator(sitting.scene(), language), advice.value
    return {
        "step": sitting.step,
        "agent": advice.agent,
        "label": agent_name(advice.agent, language),
        "instead_of": agent_name(wanted, language) if wanted and wanted != advice.agent else None,
        "manner": says.presenter.manner_of(advice.agent, sitting.options),
        "value": value,
        "outlook": None if value is None else outlook(value, sitting.options, language),
        "moves": [{"label": says.offer(name), "share": share} for name, share in advice.moves],
    }


def replay_report(replay: Replay, viewer: int | None, language: str) -> Report:
    """A frame's `logged` is the length of the log then; its last line is the scene's `told`,
    and the one before that the `showdown`'s, if there is one."""
    frames = [
        _moment_report(spectator, viewer, language) | {"logged": len(spectator.presenter.log)}
        for spectator in watch(replay)
    ]
    table = _table_report(replay.game, replay.options, language)
    return table | {"ending": replay.result.ending, "frames": frames}


def _about(game: Game, language: str) -> Report:
    words = words_of(game.presenter.words, language)["page"]
    sheet = list(words.get("sheet", {}).values())
    return {"title": game.title, "words": words | {"sheet": sheet}, "can_review": can_review(game)}


def _table_report(game: Game, options: Options, language: str) -> Report:
    return _about(game, language) | {
        "game": game.name,
        "variant": options.variant,
        "rules": all_rules(game, options),
        "changed": house_rules(game, options),
    }


def _moment_report(spectator: Spectator, viewer: int | None, language: str) -> Report:
    *showdown, scene = (_scene_report(shown, language) for shown in spectator.scenes(viewer))
    return {"scene": scene, "showdown": showdown[0] if showdown else None}


def _scene_report(scene: Scene, language: str) -> Report:
    says = Narrator(scene, language)
    seats = [
        vars(seat) | {"name": says.who(number), "remarks": says.remarks(number)}
        for number, seat in enumerate(scene.seats)
    ]
    flights = says.presenter.flights
    return vars(scene) | {
        "game": scene.game.id,
        "seats": seats,
        "events": [event._asdict() | {"flight": flights.get(event.kind)} for event in scene.events],
        "signs": list(says.signs().items()),
        "heading": Narrator(replace(scene, reversed=False), language).heading(),  # A sign tells.
        "status": says.status(),
        "told": says.tell(scene.events),
    }


def _choice(name: str, offer: Offer, says: Narrator) -> Report:
    """A legal move. It takes `copies` of `cards`, which lie in the person's `zone`."""
    return offer._asdict() | {
        "move": name,
        "label": says.offer(name),
        "zone": "hand" if says.scene.seats[says.scene.turn or 0].hand else "up",
        "cards": offer.held,
        "target": says.who(offer.target),
    }


def _barred(legal: list[Offer], says: Narrator) -> Report:
    """For each of the person's cards, by zone, why it may not be played."""
    seat = says.scene.seats[says.scene.turn or 0]
    zones = {"hand": seat.hand, "up": seat.up, "down": seat.down}
    return {zone: [says.why_not(card, legal) for card in cards] for zone, cards in zones.items()}


def _menu_entry(lobby: Lobby, game: Game, language: str) -> Report:
    if game.name == lobby.game.name:
        options, opponents = lobby.options, lobby.opponents
    else:
        options = game.parse_options({})
        opponents = load_named([], game, options)
    names = list(lobby.roster(game).agents)
    return _about(game, language) | {
        **form_of(game, options),
        "name": game.name,
        "emblem": game.presenter.emblem,
        "agents": names,
        "labels": dict(zip(names, _labels(names, language), strict=True)),
        "opponents": [opponents[k % len(opponents)].name for k in range(options.players - 1)],
    }


def _labels(names: list[str], language: str) -> list[str]:
    return [agent_name(label, language) for label in labels(names)]
