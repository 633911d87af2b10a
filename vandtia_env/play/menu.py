"""What the page is told before a game: the choices, and the games that wait to be finished."""

from contextlib import suppress

from vandtia_env.display.names import labels
from vandtia_env.display.words import agent_name
from vandtia_env.engine.game import Game
from vandtia_env.engine.registry import NAMES, find_game
from vandtia_env.errors import InputError
from vandtia_env.play.house_rules import form_of
from vandtia_env.play.lobby import Lobby, Order
from vandtia_env.play.refusals import Refusal
from vandtia_env.play.reports import Report


def menu_report(lobby: Lobby, language: str) -> Report:
    return {
        "games": [_game_report(lobby, find_game(name), language) for name in NAMES],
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
    return {"unable": roster.unable(options), "strongest": roster.strongest(options).name}


def unfinished_report(lobby: Lobby, language: str) -> Report:
    games = []
    for played, key, stored in lobby.listing():
        if not stored.is_over:
            with suppress(InputError):
                opponents = _labels(list(dict.fromkeys(stored.opponents)), language)
                title = find_game(stored.game).title
                facts = {"title": title, "players": len(stored.opponents) + 1, "played": played}
                games.append({"key": key, "opponents": opponents} | facts)
    return {"games": games}


def _game_report(lobby: Lobby, game: Game, language: str) -> Report:
    roster = lobby.roster(game)
    if game.name == lobby.game.name:
        options, opponents = lobby.options, lobby.opponents
    else:
        options = game.parse_options({})
        opponents = [roster.strongest(options)]
    names = roster.names()
    return form_of(game, options) | {
        "name": game.name,
        "title": game.title,
        "agents": names,
        "labels": dict(zip(names, _labels(names, language), strict=True)),
        "opponents": [opponents[k % len(opponents)].name for k in range(options.players - 1)],
    }


def _labels(names: list[str], language: str) -> list[str]:
    return [agent_name(label, language) for label in labels(names)]
