// The games that wait to be finished, at the top of the form for a new one.

import { ask, newestOnly } from "./api.js";
import { button, byId, fill, make } from "./dom.js";
import { language, say, word } from "./words.js";

const newest = newestOnly();

/** The game with the key `first` leads the list. `resume` and `discard` take a key. */
export async function drawUnfinished(first, { resume, discard }) {
  const { games } = await newest(ask("games"));
  games.sort((a, b) => (b.key === first) - (a.key === first));
  byId("unfinished").hidden = !games.length;
  const items = games.map(({ key, title, players, opponents, played }, index) => {
    const style = { dateStyle: "medium", timeStyle: "short" };
    const when = new Date(1000 * played).toLocaleString(language, style);
    const name = say(word("gameFor"), { title, players });
    const askFirst = () => confirm(say(word("discardIt"), { name })) && discard(key);
    return make(
      "li",
      {},
      make("span", {}, name, make("small", {}, `${when} · ${opponents.join(", ")}`)),
      button(word("resume"), () => resume(key), { className: index ? "" : "primary" }),
      button("×", askFirst, { "aria-label": word("discard"), title: word("discard") }),
    );
  });
  fill(byId("unfinished-games"), items);
}
