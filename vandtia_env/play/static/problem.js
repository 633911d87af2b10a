// The notice at the top of the table. It never covers the person's own cards or buttons.

import { button, byId, fill, make } from "./dom.js";
import { word } from "./words.js";

export const PAUSE_BEFORE_RETRY = 2000; // Milliseconds.

let timer;

/** Without a message, the notice goes. */
export function showProblem(message, { retry, onclose } = {}) {
  clearTimeout(timer);
  const close = () => {
    showProblem();
    onclose?.();
  };
  fill(
    byId("problem"),
    message
      ? [
          make("span", {}, message),
          retry && button(word("retry"), retry),
          button("×", close, { "aria-label": word("close") }),
        ]
      : [],
  );
}

/** While the server is away, `retry` is called by itself, unless another notice takes over. */
export function showRefusal(refusal, retry) {
  showProblem(refusal.message, { retry });
  if (retry && refusal.isPassing) timer = setTimeout(retry, PAUSE_BEFORE_RETRY);
}
