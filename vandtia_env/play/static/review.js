// The review beside a replay: a seat's chances, and the moves that cost it most.

import { ask } from "./api.js";
import { chartElement } from "./chart.js";
import { byId, classes, coloured, fill, make } from "./dom.js";
import { PAUSE_BEFORE_RETRY } from "./problem.js";
import { percent, say, word } from "./words.js";

export class Review {
  /** In the order of play. Each has the move `at` which it was still to be made. */
  #mistakes = [];
  #points = [];
  #isClosed = false;

  /** `replay` has the `record`, the `lastMove`, `addressAt(move)`, `goTo(move)` and `redraw()`. */
  constructor(replay, seat) {
    this.replay = replay;
    this.#drawProgress({});
    byId("review").hidden = false;
    this.#fetch(seat);
  }

  close() {
    this.#isClosed = true;
    byId("review").hidden = true;
  }

  /** The classes of a card or a heap that the move made, or the better one, would take. */
  marksAt(move, zone, index = 0) {
    const { marks = {} } = this.#mistakes.find(({ at }) => at === move) ?? {};
    return classes(...Object.keys(marks).filter((which) => marks[which][zone]?.includes(index)));
  }

  /** A mistake stays chosen until the replay comes to another. */
  show(move) {
    if (!byId("chart")) return;
    const [, chance] = this.#points.findLast(([at]) => at <= move) ?? [];
    byId("chance").value = chance === undefined ? "" : percent(chance);
    byId("chart").style.setProperty("--now", move / this.replay.lastMove);
    const reached = this.#mistakes.findIndex(({ at }) => at === move);
    if (reached >= 0)
      for (const [index, link] of byId("review").querySelectorAll("li a").entries())
        link.ariaCurrent = index === reached;
  }

  /** The server makes a review once. Until then it answers with its progress, after a while. */
  async #fetch(seat) {
    const answer = await ask("reviews", this.replay.record, { seat, poll: "" }).catch((it) => it);
    if (this.#isClosed) return;
    if (answer.chances) this.#draw(answer);
    else if (answer instanceof Error) {
      fill(byId("review"), make("p", { role: "alert" }, answer.message));
      if (answer.isPassing) setTimeout(() => this.#fetch(seat), PAUSE_BEFORE_RETRY);
    } else {
      this.#drawProgress(answer);
      this.#fetch(seat);
    }
    this.replay.redraw();
  }

  #drawProgress({ done, total }) {
    const text = total ? say(word("reviewed"), { done, total }) : word("reviewing");
    const bar = make("progress", total ? { value: done, max: total } : {});
    fill(byId("review"), make("label", {}, text, bar));
  }

  #draw({ title, caveat, chances, mistakes }) {
    const chanceAfter = new Map(chances);
    this.#mistakes = mistakes.map((it) => {
      const after = chanceAfter.get(it.number);
      return { ...it, at: it.number - 1, before: Math.min(after + it.cost, 1), after };
    });
    this.#mistakes.sort((a, b) => a.at - b.at);
    const markers = this.#mistakes.map(({ at, before }) => [at, before]);
    this.#points = [...chances, ...markers].sort(([a], [b]) => a - b);
    const items = this.#mistakes.map((it, index) => this.#item(it, index));
    byId("review").replaceChildren(
      make("h2", {}, make("span", {}, title), make("output", { id: "chance" })),
      chartElement(this.#points, markers, this.replay.lastMove, (move) => this.replay.goTo(move)),
      items.length
        ? make("ol", { "aria-label": word("costliest") }, items)
        : make("p", {}, word("noMistakes")),
      make("small", {}, caveat),
    );
  }

  #item({ at, number, before, after, is_exact, made, advised }, index) {
    const onclick = (event) => {
      event.preventDefault();
      this.replay.goTo(at);
    };
    const fall = { number, before: percent(before), after: percent(after) };
    const move = (which, text) =>
      make("span", { className: which }, coloured(say(word(which), { move: text })));
    const link = make(
      "a",
      { href: this.replay.addressAt(at), onclick, "aria-current": index === 0 },
      make("span", { className: "marker" }, String(index + 1)),
      make("b", {}, say(word(is_exact ? "exactFall" : "fall"), fall)),
      move("made", made),
      move("advised", advised),
    );
    return make("li", {}, link);
  }
}
