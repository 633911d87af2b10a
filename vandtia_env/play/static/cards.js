// Cards, cut from the sheet that the server draws.

import { classes, make } from "./dom.js";
import { word } from "./words.js";

export const UNSEEN = "?";
const COLUMNS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A", "X", UNSEEN];
const SUITS = "CDHS";

export const rankOf = (card) => card.replace(/[CDHS]$/, "");
export const symbolOf = (suit) => "♣♦♥♠"[SUITS.indexOf(suit)];
export const isRed = (suit) => suit === "D" || suit === "H";

/** A card that lies face down, but that this viewer may see, is shown in shade. */
export function cardElement(card, isFaceDown = false) {
  const [, rank, suit] = card.match(/^(.+?)([CDHS]?)$/);
  const name = suit ? `${word("suits")[suit]} ${word("ranks")[rank] ?? rank}` : word("ranks")[rank];
  return make("span", {
    className: classes("card", isFaceDown && card !== UNSEEN && "face-down"),
    role: "img",
    "aria-label": name,
    "data-card": card,
    "--column": COLUMNS.indexOf(rank),
    "--row": SUITS.indexOf(suit),
  });
}
