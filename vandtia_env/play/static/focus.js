// The keyboard's focus among the person's cards and buttons.

import { byId } from "./dom.js";

const CONTROLS = '#own :is(button, [role="button"]), #actions > *';
const FIRST_CHOICES = ["#actions .primary", "#own button", "#actions > *"];

/** One step to the right or to the left, and round at the ends. */
export function moveFocus(step) {
  const controls = [...document.querySelectorAll(CONTROLS)];
  const now = controls.indexOf(document.activeElement);
  if (now >= 0) controls.at((now + step) % controls.length).focus();
  else (step > 0 ? firstChoice() : controls.at(-1))?.focus();
}

/**
 * After the table is drawn: on `wanted`, or else on what is safest to press. A button may have come
 * to mean something else, so even after a click with the mouse the focus does not just stay.
 */
export function focusOnTable(wanted) {
  const { activeElement, body } = document;
  if (activeElement !== body && !byId("felt").contains(activeElement)) return;
  if (wanted && wanted.matches(CONTROLS)) wanted.focus();
  else (("keyboard" in body.dataset && firstChoice()) || byId("felt")).focus();
}

const firstChoice = () => FIRST_CHOICES.map((it) => document.querySelector(it)).find(Boolean);

// A card that may not be played tells why, as it does for a click.
byId("own").addEventListener("focusin", ({ target }) => {
  if (target.matches("span:focus-visible")) target.click();
});
