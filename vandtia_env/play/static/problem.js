// The notice at the top of the table. It never covers the person's own cards or buttons.

import { button, byId, fill, make } from "./dom.js";
import { word } from "./words.js";

/** Without a message, the notice goes. */
export function showProblem(message, { retry, onclose } = {}) {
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

export const showRefusal = (refusal) => showProblem(refusal.message);
