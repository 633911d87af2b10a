// The chart of a review.

import { make } from "./dom.js";
import { percent, word } from "./words.js";

const SNAP = 14; // Pixels.

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/**
 * `points` and the numbered `markers` are pairs of a move and a chance, up to the `last` move.
 * A click `show`s a move. The line for the present one stands at the chart's `--now`.
 */
export function chartElement(points, markers, last, show) {
  const line = points.map(([move, chance]) => `${move / last},${1 - chance}`).join(" ");
  const frame = { viewBox: "0 0 1 1", preserveAspectRatio: "none" };
  const placed = (className, [move, chance], text) =>
    make("span", { className, "--x": move / last, "--y": chance }, text);
  const onclick = ({ clientX, currentTarget }) => {
    const box = currentTarget.getBoundingClientRect();
    const pointed = (last * (clientX - box.x)) / box.width;
    const distance = (move) => (Math.abs(move - pointed) * box.width) / last;
    const [nearest] = markers.map(([move]) => move).sort((a, b) => distance(a) - distance(b));
    show(distance(nearest) < SNAP ? nearest : Math.round(pointed));
  };
  return make(
    "div",
    { id: "chart", role: "img", "aria-label": word("chart"), onclick },
    shape("svg", frame, shape("path", { d: "M0 .5H1" }), shape("polyline", { points: line })),
    [0, 0.5, 1].map((chance) => placed("level", [0, chance], percent(chance))),
    markers.map((point, index) => placed("marker", point, String(index + 1))),
  );
}
