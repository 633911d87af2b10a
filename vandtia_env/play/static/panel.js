// Beside the table: the hint, the scores and the log. On a small screen the panel is opened by a
// button, and the hint lies over the opponents.

import { button, byId, coloured, fill, make } from "./dom.js";
import { language, percent, say, word } from "./words.js";

const isSmall = matchMedia("(max-width: 860px), (max-height: 480px)"); // As in phone.css.

export function drawLog(lines) {
  byId("log").replaceChildren(...lines.map((line) => make("li", {}, coloured(line))).reverse());
}

/** A row for each seat would grow sideways with the deals, so a seat is a column. */
export function drawScores(scene) {
  const hasScores = scene !== null && scene.seats[0].score !== null;
  byId("scores").hidden = !hasScores || (scene.deals === 1 && !scene.scores.length);
  byId("show-panel").textContent = word(byId("scores").hidden ? "log" : "scores");
  if (byId("scores").hidden) return;
  const row = (title, cells) =>
    make("tr", {}, make("th", { scope: "row" }, title), cells.map(numberCell));
  const names = scene.seats.map(({ name }) => make("th", { scope: "col" }, make("span", {}, name)));
  const first = scene.deal - scene.scores.length + ["showdown", "over"].includes(scene.phase);
  const deals = scene.scores.map((points, index) => row(String(first + index), points));
  const totals = scene.seats.map(({ score }) => score);
  fill(
    byId("scores"),
    make(
      "table",
      { className: scene.seats.length > 3 ? "many" : "" },
      make("caption", {}, word("scores")),
      make("thead", {}, make("tr", {}, make("th", { scope: "col" }, word("dealNumber")), names)),
      make("tbody", {}, deals),
      make("tfoot", {}, row(word("total"), totals)),
    ),
  );
}

const numberCell = (number) => make("td", {}, String(number));

export function drawHint(hint) {
  byId("hint").hidden = !hint;
  if (!hint) return;
  const rows = hint.moves.map(({ label, share }) =>
    make(
      "div",
      { className: "row", "--share": `${100 * share}%` },
      make("span", {}, coloured(label)),
      make("b", {}, percent(share)),
    ),
  );
  const digits = { signDisplay: "always", minimumFractionDigits: 2, maximumFractionDigits: 2 };
  const value = hint.value?.toLocaleString(language, digits);
  fill(
    byId("hint"),
    make("h2", {}, say(word("hintFrom"), { agent: hint.label })),
    button("×", () => drawHint(null), { "aria-label": word("close") }),
    rows,
    value && make("p", {}, `${word("outlook")} `, make("b", {}, value)),
    value && make("small", {}, word("outlookScale")),
    hint.instead_of && make("small", {}, say(word("standIn"), { agent: hint.instead_of })),
  );
}

export function openPanel(isOpen) {
  byId("show-panel").ariaExpanded = byId("panel").classList.toggle("open", isOpen);
}

const placeHint = () => byId(isSmall.matches ? "felt" : "panel").prepend(byId("hint"));
isSmall.onchange = placeHint;
placeHint();
byId("show-panel").onclick = () => openPanel();
byId("hide-panel").onclick = () => openPanel(false);
byId("pace").value = localStorage.pace ?? byId("pace").value;
byId("pace").onchange = ({ target }) => (localStorage.pace = target.value);
