// Telling a double click from clicks that are each meant.

const DOUBLE_CLICK = 400; // Milliseconds.
const RUN_OF_CLICKS = 700;

/** The second click of a double click must not make a second move. */
export const once = (action) => (event) => event.detail > 1 || action();

let last = -Infinity;
let isHeld = false;

/** For a move that is made several times in a row. A third click shows that the second was meant. */
export const repeatedly = (action) => (event) => {
  const pause = event.timeStamp - last;
  last = event.timeStamp;
  if (isHeld && pause < RUN_OF_CLICKS) action();
  isHeld = event.detail === 2 && pause < DOUBLE_CLICK;
  if (!isHeld) action();
};
