"""A position as text."""

from vandtia_env.games.positions import Position


def as_text(title: str, position: Position) -> str:
    """The table, then a line for each seat. An arrow marks the seat on turn."""
    lines = [f"{title}: {position['phase']}"]
    for key, value in position.items():
        if key not in ("phase", "turn", "seats") and value:
            lines.append(f"{key}: {value}")
    for number, seat in enumerate(position["seats"]):
        marker = ">" if number == position["turn"] and position["phase"] != "over" else " "
        parts = "  ".join(f"{key}: {value}" for key, value in seat.items() if value)
        lines.append(f"{marker} player_{number}  {parts}")
    return "\n".join(lines)
