"""The learning-curve picture of a run."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from vandtia_env.learning.learner import Metrics

_PANELS = {
    "win_rate": "Win rate, with 95% interval",
    "game_length": "Moves in a training game",
    "truncated_share": "Training games truncated",
    "entropy": "Entropy of the policy",
    "kl": "KL divergence of an update",
    "decisions_per_second": "Decisions a second",
}


def draw_curve(log: list[Metrics], title: str, even_share: float) -> bytes:
    """A PNG with a panel for each of the main figures in the log."""
    figure = Figure(figsize=(12, 6.5), layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(2, 3, sharex=True)
    for axes, (name, label) in zip(panels.flat, _PANELS.items(), strict=True):
        rows = [row for row in log if name in row]
        steps = [row["steps"] for row in rows]
        axes.plot(steps, [row[name] for row in rows], marker="." if len(rows) < 30 else None)
        axes.set_title(label, fontsize="medium")
        axes.grid(alpha=0.3)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if name == "win_rate":
            low, high = ([row[f"win_rate_{end}"] for row in rows] for end in ("low", "high"))
            axes.fill_between(steps, low, high, alpha=0.25)
            axes.axhline(even_share, color="grey", linestyle="--", label="even share")
            axes.legend(loc="lower right")
        else:
            axes.set_ylim(0, max(axes.get_ylim()[1] * 1.05, 0.01 * (name == "truncated_share")))
        if name in ("win_rate", "truncated_share"):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in panels[-1]:
        axes.set_xlabel("Decisions learned from")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()
