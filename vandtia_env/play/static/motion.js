// Cards that fly across the table, to show what a move did. The scene is already drawn.

import { cardElement } from "./cards.js";
import { byId } from "./dom.js";

const MAX_IN_FLIGHT = 4;

/** The milliseconds between two moves. */
export const pace = () => Number(byId("pace").value);

export function animate(before, after) {
  for (const card of document.querySelectorAll(".flying")) card.remove();
  for (const hiding of byId("middle").getAnimations({ subtree: true })) hiding.finish();
  if (!pace() || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const duration = pace() * 0.28;
  let delay = 0;
  for (const [index, event] of newEvents(before, after).entries()) {
    if (!event.flight) continue;
    const [from, to] = event.flight.map((place) => middleOf(place, event));
    const isClearing = event.flight[0] === "pile";
    const pause = isClearing && index > 0 ? duration : 0; // To show the card that did it.
    const cards = event.cards.slice(-MAX_IN_FLIGHT);
    cards.forEach((card, k) =>
      fly(card, from, to, k - (cards.length - 1) / 2, { delay, pause, duration }),
    );
    if (event.flight[1] === "pile") {
      const landed = [...document.querySelectorAll(".pile .card")].slice(-cards.length);
      for (const card of landed) card.animate({ opacity: [0, 0] }, delay + duration);
    }
    if (event.told_to === "all") delay += pause + duration;
  }
}

/** A set is told as one move that grows, and only its new cards should fly. */
function newEvents(before, after) {
  if (!before.goes_on || !before.events.length) return after.events;
  const [play, ...rest] = after.events;
  const cards = play.cards.slice(before.events[0].cards.length);
  return cards.length ? [{ ...play, cards }, ...rest] : rest;
}

function middleOf(place, event) {
  const seat = { seat: event.seat, target: event.target }[place];
  const selector = seat === undefined ? `.heap.${place} > *` : `#felt [data-seat="${seat}"]`;
  const box = (document.querySelector(selector) ?? byId("middle")).getBoundingClientRect();
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

function fly(name, from, to, order, { delay, pause, duration }) {
  const card = cardElement(name);
  card.classList.add("flying");
  card.ariaHidden = "true";
  card.style.opacity = 0;
  byId("felt").append(card);
  const at = ({ x, y }) => ({
    left: `${x + card.offsetWidth * (0.3 * order - 0.5)}px`,
    top: `${y - card.offsetHeight / 2}px`,
    opacity: 1,
  });
  const frames = [
    at(from),
    { ...at(from), offset: pause / (pause + duration), easing: "ease-out" },
    at(to),
  ];
  card.animate(frames, { delay, duration: pause + duration }).onfinish = () => card.remove();
}
