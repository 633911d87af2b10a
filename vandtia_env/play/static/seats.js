// One seat: its name and its cards.

import { UNSEEN, cardElement } from "./cards.js";
import { classes, make } from "./dom.js";
import { word } from "./words.js";

/** A button if `settings` has its `onclick`. One that `isBarred` only tells why it is none. */
export function clickable(className, settings, ...children) {
  const { isBarred, marks, ...rest } = settings ?? {};
  const own = { className: classes(className, marks), ...rest };
  if (isBarred) return make("span", { ...own, role: "button", tabIndex: 0 }, ...children);
  return make(rest.onclick ? "button" : "span", own, ...children);
}

/** `control(zone, index)` gives the settings of a card that the viewer can click. */
export function seatElement(scene, number, control = () => null) {
  const seat = scene.seats[number];
  const fan = (zone) => fanElement(seat[zone], zone, control);
  const remark = (text, kind) => make("span", { className: classes("remark", kind) }, text);
  const isMarked = scene.turn === null ? scene.winners.includes(number) : scene.turn === number;
  const className = classes(
    "seat",
    scene.losers.includes(number) ? "lost" : isMarked && "marked",
    scene.turn === null && "open",
  );
  return make(
    "section",
    { className, "data-seat": number },
    make(
      "h2",
      {},
      make("span", { className: "name" }, seat.name),
      seat.hand.length > 1 && remark(`${seat.hand.length} ${word("cards")}`, "count"),
      seat.remarks.map((text) => remark(text, text.endsWith("!") && "call")),
    ),
    make(
      "div",
      { className: "holding" },
      seat.up.length + seat.down.length > 0 &&
        make(
          "div",
          { className: classes("tableau", seat.hand.length && "waiting") },
          fan("down"),
          fan("up"),
        ),
      fan("hand"),
    ),
  );
}

function fanElement(cards, zone, control) {
  const slots = cards.map((card, index) =>
    clickable("slot", control(zone, index), cardElement(card, zone === "down")),
  );
  const className = classes(
    "fan",
    zone,
    zone === "hand" && cards.every((card) => card === UNSEEN) && "backs",
    slots.some((slot) => slot.matches("button")) && "choosing",
  );
  const count = { "--count": cards.length, "data-count": cards.length };
  return make("div", { className, role: "group", "aria-label": word(zone), ...count }, slots);
}
