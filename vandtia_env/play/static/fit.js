// Fitting the table to the screen, so that nothing has to be scrolled to. The first of the STEPS
// that fits is taken. compact.css says what each layout gives up.

import { byId } from "./dom.js";

const STEPS = [
  ...[1, 0.9, 0.8, 0.7, 0.6].map((scale) => ({ layout: "", scale })),
  ...[1, 0.9, 0.8, 0.7].map((scale) => ({ layout: "compact", scale })),
  ...[0.85, 0.7, 0.55].map((scale) => ({ layout: "compact tight", scale })),
  ...["bare", "bare scrolling"].map((more) => ({ layout: `compact tight ${more}`, scale: 0.55 })),
];
const NARROWEST_SEAT = { compact: 80, hand: 110, tableau: 165 };

const felt = byId("felt");
let taken = 0;

export function fit() {
  const index = STEPS.findIndex((step) => fitsAt(step) || step === STEPS.at(-1));
  // One step is not worth the cards changing their size back and forth, unless it shows more.
  const mayStay = index === taken - 1 && STEPS[index].layout === STEPS[taken].layout;
  if (!mayStay || !fitsAt(STEPS[taken])) fitsAt(STEPS[(taken = index)]);
}

function fitsAt({ layout, scale }) {
  const others = byId("others");
  felt.className = layout;
  felt.style.setProperty("--scale", scale);
  const kind = layout ? "compact" : others.querySelector(".tableau") ? "tableau" : "hand";
  const count = others.children.length || 1;
  const rows = Math.ceil(count / Math.floor(others.clientWidth / NARROWEST_SEAT[kind]));
  others.style.setProperty("--across", Math.ceil(count / rows));
  const bottomOf = (element) => element.getBoundingClientRect().bottom;
  const room = bottomOf(felt) - parseFloat(getComputedStyle(felt).paddingBottom);
  return bottomOf(byId("controls")) + felt.scrollTop < room + 0.5;
}

addEventListener("resize", () => {
  taken = 0;
  fit();
});
