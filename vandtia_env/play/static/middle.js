// The middle of the table: the stock, the pile, and signs for what the next player must mind.

import { UNSEEN, cardElement, isRed, rankOf, symbolOf } from "./cards.js";
import { classes, make } from "./dom.js";
import { clickable } from "./seats.js";
import { word } from "./words.js";

const SHOWN_OF_PILE = 4;

export function heapElements({ stock, pile, suit, burned, glass, view }, control) {
  if (view) return make("pre", { id: "view" }, view);
  const heap = (zone, count, content) =>
    clickable(
      `heap ${zone}`,
      control(zone),
      content || make("span", { className: "gap" }),
      `${word(zone)} ${count}`,
    );
  const shown = pile.slice(-SHOWN_OF_PILE).map((card) => {
    const element = cardElement(card);
    element.classList.toggle("glass", rankOf(card) === glass);
    return element;
  });
  const className = classes("named", isRed(suit) && "red");
  return [
    heap("stock", stock.length, stock.length && cardElement(stock[0], true)),
    heap("pile", pile.length, pile.length && make("span", { className: "spread" }, shown)),
    suit && heap("suit", word("suits")[suit], make("span", { className }, symbolOf(suit))),
    burned && heap("burned", burned, cardElement(UNSEEN)),
  ];
}

export const signElements = ({ signs }) =>
  signs.map(([key, text]) => make("span", { id: `sign-${key.replaceAll(" ", "-")}` }, text));
