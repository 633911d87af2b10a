"""The benchmark's ratios as a picture."""

import io

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from vandtia_env.bench.suite import Report, times
from vandtia_env.engine.registry import find_game


def draw_chart(report: Report) -> bytes:
    """A PNG with a bar for each game in each comparison, from equal speed to the measured ratio."""
    ratios = {(f"{c.ours}  vs  {c.peer}", c.game): c.ratio for c in report.comparisons if c.ratio}
    labels, games = (list(dict.fromkeys(key[part] for key in ratios)) for part in (0, 1))
    figure = Figure(figsize=(10, 1.2 + 0.5 * len(labels)), layout="constrained")
    axes = figure.subplots()
    for number, game in enumerate(games):
        height, found = 0.8 / len(games), [ratios[label, game] for label in labels]
        places = [row - 0.4 + height * (number + 0.5) for row in range(len(labels))]
        axes.barh(places, [r - 1 for r in found], height, left=1, label=find_game(game).title)
        for place, ratio in zip(places, found, strict=True):
            axes.text(max(ratio, 1) * 1.05, place, times(ratio), va="center", fontsize="small")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xlim(0.8 * min([0.6, *ratios.values()]), 2 * max(ratios.values(), default=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}×"))
    axes.set_yticks(range(len(labels)), labels)
    axes.invert_yaxis()
    axes.set_xlabel(f"Times as fast, on {report.machine['cpu']}", parse_math=False)
    if games:
        axes.legend(loc="lower right")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=90)
    return picture.getvalue()
