// Telling a double click from clicks that are each meant.

const DOUBLE_CLICK = 400; // Milliseconds.
const RUN_OF_CLICKS = 700;
const FINGER = 16; // Pixels.

/** The latest click: its `count` in a run on one spot, and the control that the run `beganOn`. */
let latest = { timeStamp: -Infinity };
let isTouch = false;

addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"), true);

// The first click of two may put another control under the pointer. The second is not for that.
addEventListener(
  "click",
  (event) => {
    const { timeStamp, x, y, detail, target } = event;
    const element = target.closest("label") ?? target.closest("button, a, select");
    const control = element?.dataset.move ?? element;
    const pause = timeStamp - latest.timeStamp;
    // Some phones count every tap as a first click.
    const isSecondTap =
      isTouch && detail && pause < DOUBLE_CLICK && Math.hypot(x - latest.x, y - latest.y) < FINGER;
    const count = isSecondTap ? latest.count + 1 : detail;
    latest = { timeStamp, x, y, pause, count, beganOn: count > 1 ? latest.beganOn : control };
    if (control === latest.beganOn) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);

/** The second click of a double click must not make a second move. */
export const once = (action) => () => latest.count > 1 || action();

let isHeld = false;

/** For a move that is made several times in a row. A third click shows that the second was meant. */
export const repeatedly = (action) => () => {
  const { count, pause } = latest;
  if (isHeld && count === 3 && pause < RUN_OF_CLICKS) action();
  isHeld = count === 2 && pause < DOUBLE_CLICK;
  if (!isHeld) action();
};
