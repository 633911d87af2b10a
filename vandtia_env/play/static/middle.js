// The middle of the table: the stock, the pile, and signs for what the next player must mind.

import { UNSEEN, cardElement, isRed, rankOf, symbolOf } from "./cards.js";
import { classes, make } from "./dom.js";
import { clickable } from "./seats.js";
import { say, word } from "./words.js";

const SHOWN_OF_PILE = 4;

export function heapElements({ stock, pile, suit, burned, rules }, control) {
  const heap = (zone, count, content) =>
    clickable(
      `heap ${zone}`,
      control(zone),
      content || make("span", { className: "gap" }),
      `${word(zone)} ${count}`,
    );
  const shown = pile.slice(-SHOWN_OF_PILE).map((card) => {
    const element = cardElement(card);
    element.classList.toggle("glass", rankOf(card) === rules.glass_card);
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

export function signElements({ rules, pile, reversed, owed, to_beat: toBeat, turn }) {
  const sign = (key, parts) => make("span", { id: `sign-${key}` }, say(word("signs")[key], parts));
  const rank = toBeat && rankOf(toBeat);
  const isGlass = pile.length > 0 && rankOf(pile.at(-1)) === rules.glass_card;
  if (turn === null) return [];
  return [
    rules.reverse_card && sign(reversed ? "reversed" : "forward"),
    owed && sign("owed", { owed }),
    isGlass && sign(rank ? "glass" : "glassOnly", { rank: rank === "X" ? word("ranks").X : rank }),
    rank && rank === rules.low_card && sign("low", { rank }),
  ];
}
