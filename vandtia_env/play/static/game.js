// A live game. The server holds it and knows the rules; this shows it and passes on clicks.

import { ask } from "./api.js";
import { Choosing } from "./choosing.js";
import { once } from "./clicks.js";
import { button, byId, fill, make } from "./dom.js";
import { download } from "./files.js";
import { fit } from "./fit.js";
import { focusOnTable, moveFocus } from "./focus.js";
import { Link } from "./link.js";
import { animate, pace } from "./motion.js";
import { drawHint, drawLog } from "./panel.js";
import { showProblem, showRefusal } from "./problem.js";
import { drawScene, drawStatus } from "./view.js";
import { say, word } from "./words.js";

const WAIT_FOR_OTHER_TAB = 4000; // Milliseconds.

export class Game {
  #link;
  #choosing = null;
  #timer;
  #isClosed = false;
  #isSkipping = false;
  #repeatsAsked = 0;
  #dismissed = new Set();

  /** `offers` has what can be done when the game is over: `again`, `replay` and `review`. */
  constructor(key, offers) {
    this.key = key;
    this.offers = offers;
    this.#link = new Link(key, (before, isOurs) => this.#changed(before, isOurs));
  }

  get state() {
    return this.#link.state;
  }

  get table() {
    return this.state;
  }

  /** Unless the person has left it behind, which a reload must not undo. */
  get #showdown() {
    const isPassed = sessionStorage[`passed ${this.key}`] === String(this.state.step);
    return isPassed ? null : this.state.showdown;
  }

  load() {
    return this.#link.load();
  }

  /** `delay` is added to the pause before an opponent's move. */
  show(delay = 0) {
    if (this.#isClosed) return;
    const { scene, choices, log } = this.state;
    const actions = { play: (...made) => this.#play(...made), redraw: () => this.#draw() };
    const isAsked = choices.length > 0 && !this.#showdown;
    this.#choosing = isAsked ? new Choosing(this.state, actions) : null;
    drawHint(null);
    drawLog(this.#showdown ? log.slice(0, -1) : log); // The last line is of the new deal.
    this.#draw(true);
    this.#warnOfUnsaved();
    this.#link.watch();
    clearTimeout(this.#timer);
    if (scene.turn === null || isAsked || this.#showdown) return;
    const skip = this.#isSkipping;
    this.#timer = setTimeout(() => this.#link.send({ skip }), skip ? 0 : pace() + delay);
  }

  close() {
    this.#isClosed = true;
    this.#link.close();
    clearTimeout(this.#timer);
  }

  /** Whether the key is one of the game's. */
  onKey({ key }) {
    const act = {
      arrowleft: () => moveFocus(-1),
      arrowright: () => moveFocus(1),
      escape: () => this.#choosing?.putBack(),
      h: () => this.#choosing && this.#hint(),
    }[key.toLowerCase()];
    act?.();
    return Boolean(act);
  }

  #changed(before, isOurs) {
    this.show(isOurs ? 0 : WAIT_FOR_OTHER_TAB);
    const isNext = this.state.step === before.step + 1;
    if (isNext) animate(before.scene, this.#showdown ?? this.state.scene);
    const again = isNext && this.#choosing?.choices.find(({ repeats }) => repeats);
    this.#repeatsAsked = again ? Math.max(this.#repeatsAsked - 1, 0) : 0;
    if (this.#repeatsAsked) this.#link.send({ move: again.move });
  }

  /** A move that repeats, if it is asked for while one is on its way, is made after that. */
  #play({ move, repeats }, cards) {
    if (!this.#link.isWaiting) this.#repeatsAsked = Number(repeats);
    else if (repeats && this.#repeatsAsked) this.#repeatsAsked += 1;
    this.#link.send({ move, cards });
  }

  async #hint() {
    const { state } = this;
    const isWanted = () => state === this.state && !this.#isClosed;
    try {
      const hint = await ask(`${this.#link.path}/hint`);
      if (isWanted() && hint.step === state.step) drawHint(hint, state.words);
    } catch (refusal) {
      if (isWanted()) showRefusal(refusal);
    }
  }

  #warnOfUnsaved() {
    for (const [what, folder] of Object.entries(this.state.unsaved)) {
      const onclose = () => this.#dismissed.add(what);
      if (!this.#dismissed.has(what))
        showProblem(say(word("unsaved")[what], { folder }), { onclose });
    }
  }

  #draw(isAfresh = false) {
    const scene = this.#showdown ?? this.state.scene;
    const { id, dataset } = document.activeElement;
    drawScene(scene, (zone, index) => this.#choosing?.control(zone, index));
    drawStatus(scene, this.#choosing?.advice());
    fill(byId("actions"), this.#buttons());
    byId("felt").dataset.step = this.state.step;
    fit();
    const repeats = this.state.choices.some((it) => it.repeats && it.move === dataset.move);
    focusOnTable(repeats ? document.activeElement : !isAfresh && byId(id));
  }

  #buttons() {
    const { scene } = this.state;
    const action = (id, key, act, className = "") =>
      button(word(key), once(act), { id, className });
    if (this.#choosing)
      return [
        ...this.#choosing.buttons(),
        button(word("hint"), () => this.#hint(), { id: "ask-hint" }),
      ];
    if (this.#showdown) return action("next-deal", "nextDeal", () => this.#pass(), "primary");
    if (scene.turn !== null) {
      const maySkip = scene.seats[scene.person].place > 0 && !this.#isSkipping;
      return maySkip && action("skip", "skip", () => this.#skip());
    }
    const href = `/api/${this.#link.path}/record`;
    const onclick = (event) => this.#download(event);
    return [
      this.state.can_review && action("open-review", "review", this.offers.review),
      action("open-replay", "replay", this.offers.replay),
      make("a", { className: "button", href, onclick }, word("download")),
      action("again", "newGame", this.offers.again, "primary"),
    ];
  }

  #pass() {
    sessionStorage[`passed ${this.key}`] = this.state.step;
    this.show();
  }

  #skip() {
    this.#isSkipping = true;
    this.show();
  }

  /** The link alone would fail without a word. */
  #download(event) {
    event.preventDefault();
    showProblem();
    ask(`${this.#link.path}/record`).then(download, (refusal) =>
      showProblem(`${word("noDownload")} ${refusal.message}`),
    );
  }
}
