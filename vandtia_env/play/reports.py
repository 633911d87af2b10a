"""What the page is told. It gets cards only from scenes, which hide what a seat has not seen."""

from dataclasses import asdict
from typing import Any

from vandtia_env.display.events import Move
from vandtia_env.display.scene import Scene
from vandtia_env.display.words import Narrator
from vandtia_env.envs.replaying import Replay
from vandtia_env.play.advice import Advice
from vandtia_env.play.sitting import Sitting
from vandtia_env.play.watching import watch

MAX_LOG_LINES = 200

Report = dict[str, Any]


def sitting_report(sitting: Sitting, language: str) -> Report:
    scene, spectator = sitting.scene(), sitting.spectator
    says = Narrator(scene, language)
    entries = spectator.log[-MAX_LOG_LINES:]
    return {
        "game": sitting.game.name,
        "step": sitting.step,
        "scene": _scene_report(scene, says),
        "log": [says.tell(spectator.told(entry, scene.viewer)) for entry in entries],
        "choices": [_choice(name, scene, says) for name in sitting.legal_moves()],
    }


def hint_report(sitting: Sitting, advice: Advice, language: str) -> Report:
    says = Narrator(sitting.scene(), language)
    moves = [{"label": says.offer(name), "share": share} for name, share in advice.moves]
    return {"step": sitting.step, "agent": advice.agent, "value": advice.value, "moves": moves}


def replay_report(replay: Replay, viewer: int | None, language: str) -> Report:
    """A frame's `logged` is the length of the log then; its last line is the scene's `told`."""
    frames = []
    for spectator in watch(replay):
        scene = spectator.scene(viewer)
        report = _scene_report(scene, Narrator(scene, language))
        frames.append({"scene": report, "logged": len(spectator.log)})
    return {"game": replay.game.name, "frames": frames}


def _scene_report(scene: Scene, says: Narrator) -> Report:
    seats = [
        asdict(seat) | {"name": says.who(number), "remarks": says.remarks(number)}
        for number, seat in enumerate(scene.seats)
    ]
    return vars(scene) | {
        "seats": seats,
        "events": [event._asdict() for event in scene.events],
        "heading": says.heading(),
        "status": says.status(),
        "told": says.tell(scene.events),
    }


def _choice(name: str, scene: Scene, says: Narrator) -> Report:
    """A legal move. It takes `copies` of `cards`, which lie in the person's `zone`."""
    move, seat = Move.named(name), scene.seats[scene.turn or 0]
    return {
        "move": name,
        "label": says.offer(name),
        "zone": "hand" if seat.hand else "up",
        "cards": [card for card in seat.hand or seat.up if move.fits(card)],
        "copies": move.copies,
        "suit": move.suit,
    }
