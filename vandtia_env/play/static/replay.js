// A recorded game, to step through.

import { ask } from "./api.js";
import { byId, option } from "./dom.js";
import { animate, pace } from "./motion.js";
import { drawLog, drawScene, drawStatus, showProblem } from "./view.js";
import { word } from "./words.js";

const MOST_LOG_LINES = 200;
const LEAST_PAUSE = 60;

export class Replay {
  #moment = 0;
  #seat = "";
  #timer = null;

  /** `text` is the content of a record. */
  constructor(text) {
    this.text = text;
  }

  async load() {
    const { game, frames } = await ask("replays", this.text, { seat: this.#seat });
    this.name = game;
    this.frames = frames;
    this.log = [];
    for (const { scene, logged } of frames) if (logged) this.log[logged - 1] = scene.told;
  }

  show() {
    const seats = this.frames[0].scene.seats.map((seat, number) =>
      option(number, seat.name, this.#seat),
    );
    byId("viewer").replaceChildren(option("", word("allCards")), ...seats);
    byId("viewer").onchange = ({ target }) => {
      this.#seat = target.value;
      this.load().then(
        () => this.show(),
        (refusal) => showProblem(refusal.message),
      );
    };
    byId("moment").max = this.frames.length - 1;
    byId("moment").oninput = ({ target }) => this.#stopAt(Number(target.value));
    byId("back").onclick = () => this.#stopAt(this.#moment - 1);
    byId("forward").onclick = () => this.#stopAt(this.#moment + 1);
    byId("run").onclick = () => (this.#timer ? this.#stopAt(this.#moment) : this.#run());
    byId("player").hidden = false;
    this.#stopAt(this.#moment);
  }

  close() {
    clearTimeout(this.#timer);
    byId("player").hidden = true;
  }

  onKey({ key }) {
    const moment = {
      ArrowLeft: this.#moment - 1,
      ArrowRight: this.#moment + 1,
      Home: 0,
      End: Infinity,
    }[key];
    if (moment !== undefined) this.#stopAt(moment);
  }

  #run() {
    const next = (this.#moment + 1) % this.frames.length;
    const isLast = next === this.frames.length - 1;
    this.#timer = isLast ? null : setTimeout(() => this.#run(), Math.max(pace(), LEAST_PAUSE));
    this.#show(next);
  }

  #stopAt(moment) {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#show(Math.max(0, Math.min(moment, this.frames.length - 1)));
  }

  #show(moment) {
    const { scene, logged } = this.frames[moment];
    drawScene(scene);
    drawStatus(scene);
    drawLog(
      logged
        ? [...this.log.slice(Math.max(0, logged - MOST_LOG_LINES), logged - 1), scene.told]
        : [],
    );
    if (moment === this.#moment + 1) animate(this.frames[this.#moment].scene, scene);
    byId("moment").value = this.#moment = moment;
    byId("count").value = `${moment} / ${this.frames.length - 1}`;
    byId("run").textContent = word(this.#timer ? "pause" : "run");
  }
}
