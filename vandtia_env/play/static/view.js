// Drawing a scene. Live games and replays share this.

import { UNSEEN, cardElement, isRed, symbolOf } from "./cards.js";
import { byId, classes, coloured, make } from "./dom.js";
import { word } from "./words.js";

const SHOWN_OF_PILE = 4;

/**
 * `control(zone, index)` tells what the viewer can click: it returns the settings of a button
 * for one of their cards, or for the stock or the pile, and else nothing.
 */
export function drawScene(scene, control = () => null) {
  const own = scene.viewer ?? scene.person ?? 0;
  const count = scene.seats.length - 1;
  const others = Array.from({ length: count }, (_, k) =>
    seatElement(scene, (own + 1 + k) % (count + 1)),
  );
  document.title = byId("heading").textContent = scene.heading;
  byId("others").replaceChildren(...others);
  byId("others").dataset.count = count;
  byId("others").className = classes(
    count > 2 && "crowded",
    count > 4 && "two-rows",
    scene.burned === null && "plain",
  );
  byId("own").replaceChildren(seatElement(scene, own, control));
  byId("middle").replaceChildren(...middleElements(scene, control));
  if (byId("told").textContent !== scene.told) byId("told").textContent = scene.told;
}

export function drawStatus(scene, advice) {
  byId("status").className = classes(scene.turn === null && "ended");
  byId("status").replaceChildren(scene.status, advice ? make("small", {}, ` · ${advice}`) : "");
}

export function drawLog(lines) {
  byId("log").replaceChildren(...lines.map((line) => make("li", {}, coloured(line))).reverse());
}

export function drawHint(hint) {
  byId("hint").hidden = !hint;
  if (!hint) return;
  const percent = (share) => `${Math.round(100 * share)}%`;
  const rows = hint.moves.map(({ label, share }) =>
    make(
      "div",
      { className: "row", "--share": percent(share) },
      make("span", {}, coloured(label)),
      make("b", {}, percent(share)),
    ),
  );
  byId("hint").replaceChildren(make("h2", {}, `${word("hintFrom")} ${hint.agent}`), ...rows);
  if (hint.value !== null) {
    const value = hint.value.toLocaleString(document.documentElement.lang, {
      signDisplay: "always",
      minimumFractionDigits: 2,
      maximumFractionDigits: 2,
    });
    byId("hint").append(
      make("p", {}, `${word("outlook")} `, make("b", {}, value)),
      make("small", {}, word("outlookScale")),
    );
  }
  byId("hint").scrollIntoView({ block: "nearest" });
}

export function showProblem(message = "") {
  byId("problem").textContent = message;
}

function clickable(className, settings, ...children) {
  return make(settings ? "button" : "span", { className, ...settings }, ...children);
}

function seatElement(scene, number, control = () => null) {
  const seat = scene.seats[number];
  const fan = (zone) => {
    const cards = seat[zone];
    const slots = cards.map((card, k) =>
      clickable("slot", control(zone, k), cardElement(card, zone === "down")),
    );
    const className = classes(
      "fan",
      zone,
      cards.length === 1 && "single",
      zone === "hand" && cards.every((card) => card === UNSEEN) && "backs",
      slots.some((slot) => slot.matches("button")) && "choosing",
    );
    return make(
      "div",
      { className, role: "group", "aria-label": word(zone), "--count": cards.length },
      slots,
    );
  };
  const remarks = [
    seat.hand.length > 1 && `${seat.hand.length} ${word("cards")}`,
    ...seat.remarks,
  ].filter(Boolean);
  const isMarked = scene.turn === null ? scene.winners.includes(number) : scene.turn === number;
  return make(
    "section",
    { className: classes("seat", isMarked && "marked"), id: `seat-${number}` },
    make(
      "h2",
      {},
      make("span", { className: "name" }, seat.name),
      remarks.map((text) =>
        make("span", { className: classes("remark", text.endsWith("!") && "call") }, text),
      ),
    ),
    make(
      "div",
      { className: "holding" },
      seat.up.length + seat.down.length > 0 &&
        make("div", { className: "tableau" }, fan("down"), fan("up")),
      fan("hand"),
    ),
  );
}

function middleElements(scene, control) {
  const heap = (zone, count, content) =>
    clickable(
      `heap ${zone}`,
      control(zone),
      content || make("span", { className: "gap" }),
      `${word(zone)} ${count}`,
    );
  const { stock, pile, suit, burned } = scene;
  const spread = make(
    "span",
    { className: "spread" },
    pile.slice(-SHOWN_OF_PILE).map((card) => cardElement(card)),
  );
  const named =
    suit && make("span", { className: classes("named", isRed(suit) && "red") }, symbolOf(suit));
  return [
    heap("stock", stock.length, stock.length && cardElement(stock[0], true)),
    heap("pile", pile.length, pile.length && spread),
    suit
      ? heap("suit", word("suits")[suit], named)
      : burned
        ? heap("burned", burned, cardElement(UNSEEN))
        : "",
  ];
}
