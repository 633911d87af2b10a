// Beside the table: the hint, the scores and the log. On a small screen the panel is opened by a
// button, and the hint lies over the opponents.

import { button, byId, coloured, fill, make } from "./dom.js";
import { fit } from "./fit.js";
import { percent, say, word } from "./words.js";

const isSmall = matchMedia("(max-width: 860px), (max-height: 480px)"); // As in phone.css.
const MAX_HINTED_MOVES = 8;

let logged = [];

/** The newest line is at the top. A long log is not made again for each move. */
export function drawLog(lines) {
  const differs = logged.findIndex((line, index) => line !== lines[index]);
  const kept = differs < 0 ? logged.length : differs;
  const added = document.createDocumentFragment();
  for (const line of lines.slice(kept)) added.prepend(make("li", {}, coloured(line)));
  for (let left = logged.length; left > kept; left--) byId("log").firstChild.remove();
  byId("log").prepend(added);
  logged = lines;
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

/** `words` are the game's. On a small screen the table makes room for the whole hint. */
export function drawHint(hint, words) {
  const changes = Boolean(hint) || !byId("hint").hidden;
  byId("hint").hidden = !hint;
  if (hint)
    fill(
      byId("hint"),
      make("h2", {}, say(word("hintFrom"), { agent: hint.label })),
      button("×", () => drawHint(null), { "aria-label": word("close") }),
      likeliest(hint.moves).map(hintRow),
      hint.outlook && make("p", {}, hint.outlook),
      hint.manner && make("small", {}, say(words.manners[hint.manner], { agent: hint.label })),
      hint.instead_of && make("small", {}, say(word("standIn"), { agent: hint.instead_of })),
    );
  if (changes) fit();
}

function likeliest(moves) {
  if (moves.length <= MAX_HINTED_MOVES) return moves;
  const rest = moves.slice(MAX_HINTED_MOVES - 1);
  const label = say(word("otherMoves"), { count: rest.length });
  const share = rest.reduce((sum, move) => sum + move.share, 0);
  return [...moves.slice(0, MAX_HINTED_MOVES - 1), { label, share }];
}

const hintRow = ({ label, share }) =>
  make(
    "div",
    { className: "row", "--share": `${100 * share}%` },
    make("span", {}, coloured(label)),
    make("b", {}, percent(share)),
  );

export function openPanel(isOpen) {
  byId("show-panel").ariaExpanded = byId("panel").classList.toggle("open", isOpen);
}

function placeHint() {
  byId(isSmall.matches ? "felt" : "panel").prepend(byId("hint"));
  fit();
}

isSmall.onchange = placeHint;
placeHint();
byId("show-panel").onclick = () => openPanel();
byId("hide-panel").onclick = () => openPanel(false);
// The open panel hides the table's controls, so it gives way when the keyboard comes to them.
byId("felt").addEventListener("focusin", ({ target }) => {
  if (target.matches("#felt :focus-visible")) openPanel(false);
});
byId("pace").value = localStorage.pace ?? byId("pace").value;
byId("pace").onchange = ({ target }) => (localStorage.pace = target.value);
