// The chart of winning chances.

import { percent, word } from "./words.js";

const [WIDTH, HEIGHT] = [400, 170];
const [LEFT, RIGHT, TOP, BOTTOM] = [42, 388, 10, 146];

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** `chances` are pairs of a move and a chance. `marks` are moves, and a click `show`s a move. */
export function chartElement(chances, marks, show) {
  const last = Math.max(chances.at(-1)?.[0] ?? 0, 1);
  const x = (move) => LEFT + ((RIGHT - LEFT) * move) / last;
  const y = (chance) => BOTTOM - (BOTTOM - TOP) * chance;
  const nearest = (move) =>
    chances.reduce((a, b) => (Math.abs(b[0] - move) < Math.abs(a[0] - move) ? b : a));
  const grid = [0, 0.5, 1].flatMap((level) => [
    shape("line", { x1: LEFT, x2: RIGHT, y1: y(level), y2: y(level) }),
    shape("text", { x: LEFT - 5, y: y(level) + 4, "text-anchor": "end" }, percent(level)),
  ]);
  const axis = [
    [0, "0"],
    [last / 2, word("move")],
    [last, String(last)],
  ].map(([move, text]) =>
    shape("text", { x: x(move), y: HEIGHT - 7, "text-anchor": "middle" }, text),
  );
  const points = chances.map(([move, chance]) => `${x(move)},${y(chance)}`).join(" ");
  const dots = marks.map(nearest).map(([move, chance], index) => {
    const number = shape("text", { y: 4, "text-anchor": "middle" }, String(index + 1));
    const transform = `translate(${x(move)} ${y(chance)})`;
    return shape("g", { transform }, shape("circle", { r: 8 }), number);
  });
  const settings = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": word("chart") };
  const chart = shape("svg", settings, ...grid, ...axis, shape("polyline", { points }), ...dots);
  chart.onclick = ({ clientX }) => {
    const box = chart.getBoundingClientRect();
    const across = (((clientX - box.x) * WIDTH) / box.width - LEFT) / (RIGHT - LEFT);
    if (chances.length) show(nearest(across * last)[0]);
  };
  return chart;
}
