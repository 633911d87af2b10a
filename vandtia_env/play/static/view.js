// Drawing a scene on the table. Live games and replays share this.

import { byId, classes, fill, make } from "./dom.js";
import { fit } from "./fit.js";
import { heapElements, signElements } from "./middle.js";
import { drawHint, drawLog, drawScores } from "./panel.js";
import { seatElement } from "./seats.js";

/**
 * `control(zone, index)` tells what the viewer can click: it returns the settings of a button
 * for one of their cards, or for the stock or the pile, and else nothing.
 */
export function drawScene(scene, control = () => null) {
  const own = scene.viewer ?? scene.person ?? 0;
  const others = scene.seats.slice(1).map((_, k) => {
    const number = (own + 1 + k) % scene.seats.length;
    return Object.assign(seatElement(scene, number), { onclick: () => closeUp(scene, number) });
  });
  document.title = byId("heading").textContent = scene.heading;
  fill(byId("others"), others);
  fill(byId("middle"), heapElements(scene, control));
  fill(byId("signs"), signElements(scene));
  fill(byId("own"), seatElement(scene, own, control));
  tell(scene.told);
  drawScores(scene);
}

/** The line under the pile. */
function tell(text, kind = "") {
  byId("told").className = kind;
  fill(byId("told"), text);
}

/** A note of the page's, in place of what the last move did. */
export function explain(note) {
  tell(note, "note");
  fit();
}

export function drawStatus(scene, advice) {
  byId("status").className = classes(scene.turn === null && "ended");
  fill(byId("status"), scene.status, advice && make("small", {}, ` · ${advice}`));
}

export function clearTable() {
  for (const id of ["others", "middle", "signs", "told", "own", "status", "actions"])
    fill(byId(id));
  delete byId("felt").dataset.step;
  drawHint(null);
  drawLog([]);
  drawScores(null);
}

/** A crowded table has no room for all that is known of a hand. */
function closeUp(scene, number) {
  fill(byId("close-up-seat"), seatElement(scene, number));
  byId("close-up").showModal();
}
