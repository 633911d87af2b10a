// The sign that the server is at work. It lies over everything, an open form too.

import { byId } from "./dom.js";
import { word } from "./words.js";

const PATIENCE = 400; // Milliseconds.

const slow = new Set();

/** `task` is a key of `busy` in the words. */
export async function whileBusy(task, promise) {
  const entry = { task };
  const timer = setTimeout(() => draw(slow.add(entry)), PATIENCE);
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    if (slow.delete(entry)) draw();
  }
}

function draw() {
  const [first] = slow;
  const sentences = word("busy");
  byId("busy").textContent = first ? (sentences[first.task] ?? sentences.other) : "";
  byId("busy").togglePopover(Boolean(first));
}
