// The review of a game: a seat's winning chances, and the moves that cost it most.

import { ask } from "./api.js";
import { chartElement } from "./chart.js";
import { button, byId, coloured, fill, make } from "./dom.js";
import { showRefusal } from "./problem.js";
import { say, word } from "./words.js";

let latest;

/** `jump({ seat, move, note })` shows a moment of the replay. */
export async function openReview(fetchRecord, seat, jump) {
  const asked = (latest = Symbol());
  fill(byId("review-text"), make("p", {}, word("reviewing")));
  byId("review").showModal();
  let content;
  try {
    content = reviewElements(await ask("reviews", await fetchRecord(), { seat }), jump);
  } catch (refusal) {
    content = [make("p", { role: "alert" }, refusal.message)];
  }
  if (asked === latest) byId("review-text").replaceChildren(...content);
}

function reviewElements({ seat, title, adviser, caveat, chances, mistakes }, jump) {
  const show = (move, note) => {
    byId("review").close();
    jump({ seat, move, note }).catch(showRefusal);
  };
  const items = mistakes.map(({ number, made, advised, cost }) => {
    const note = say(word("mistake"), { made, advised, adviser });
    const heading = say(word("mistakeCost"), { number, points: Math.round(100 * cost) });
    return make(
      "li",
      {},
      make("span", {}, make("b", {}, heading), make("br"), coloured(note)),
      button(word("showMoment"), () => show(number - 1, note)),
    );
  });
  const marks = mistakes.map(({ number }) => number);
  return [
    make("h3", {}, title),
    chartElement(chances, marks, show),
    make("small", {}, caveat),
    make("h3", {}, word("costliest")),
    items.length ? make("ol", {}, items) : make("p", {}, say(word("noMistakes"), { adviser })),
  ];
}
