// A recorded game, to step through.

import { ask, newestOnly } from "./api.js";
import { byId, option } from "./dom.js";
import { fit } from "./fit.js";
import { animate, pace } from "./motion.js";
import { drawLog } from "./panel.js";
import { showRefusal } from "./problem.js";
import { openReview } from "./review.js";
import { drawScene, drawStatus, explain } from "./view.js";
import { word } from "./words.js";

const MAX_LOG_LINES = 200;
const LEAST_PAUSE = 60; // Milliseconds.
const PACES_A_SHOWDOWN = 3;

export class Replay {
  /** The index of a stop. There is one for each move, and one more for each showdown. */
  #moment = 0;
  #seat = "";
  #timer = null;
  #isClosed = false;
  #newest = newestOnly();

  /** `fetchRecord()` gives the record, and `leave()`, if there is a game to go to, goes there. */
  constructor(fetchRecord, leave) {
    this.fetchRecord = fetchRecord;
    this.leave = leave;
  }

  async load() {
    this.record ??= await this.fetchRecord();
    const answer = ask("replays", this.record, { seat: this.#seat });
    const { frames, ...table } = await this.#newest(answer);
    this.table = table;
    this.stops = frames.flatMap(({ scene, showdown, logged }, move) => [
      ...(showdown ? [{ scene: showdown, logged: logged - 1, move }] : []),
      { scene, logged, move },
    ]);
    this.log = [];
    for (const { scene, logged } of this.stops) if (logged) this.log[logged - 1] = scene.told;
  }

  show() {
    if (this.#isClosed) return;
    const { seats, person } = this.stops[0].scene;
    const views = seats.map((seat, number) => option(number, seat.name, this.#seat));
    byId("viewer").replaceChildren(option("", word("allCards")), ...views);
    byId("viewer").onchange = ({ target }) => this.#viewFrom(target.value).catch(showRefusal);
    byId("moment").max = this.stops.length - 1;
    byId("moment").oninput = ({ target }) => this.#stopAt(Number(target.value));
    byId("back").onclick = () => this.#stopAt(this.#moment - 1);
    byId("forward").onclick = () => this.#stopAt(this.#moment + 1);
    byId("run").onclick = () => (this.#timer ? this.#stopAt(this.#moment) : this.#run());
    byId("review-replay").hidden = !this.table.can_review;
    byId("review-replay").onclick = () =>
      openReview(async () => this.record, this.#seat || (person ?? 0), this.jump.bind(this));
    byId("leave-replay").hidden = !this.leave;
    byId("leave-replay").onclick = this.leave;
    byId("player").hidden = false;
    this.#stopAt(this.#moment);
  }

  /** To the position after `move` moves, as `seat` saw it. */
  async jump({ seat, move, note }) {
    await this.#viewFrom(String(seat));
    if (this.#isClosed) return;
    this.#stopAt(this.stops.findLastIndex((stop) => stop.move === move));
    if (note) explain(note);
  }

  close() {
    this.#isClosed = true;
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

  async #viewFrom(seat) {
    this.#seat = seat;
    await this.load();
    this.show();
  }

  #run() {
    const next = (this.#moment + 1) % this.stops.length;
    const paces = this.stops[next].scene.turn === null ? PACES_A_SHOWDOWN : 1;
    const pause = paces * Math.max(pace(), LEAST_PAUSE);
    this.#timer = next < this.stops.length - 1 ? setTimeout(() => this.#run(), pause) : null;
    this.#show(next);
  }

  #stopAt(moment) {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#show(Math.max(0, Math.min(moment, this.stops.length - 1)));
  }

  #show(moment) {
    const { scene, logged, move } = this.stops[moment];
    const before = this.stops[this.#moment];
    const earlier = this.log.slice(Math.max(0, logged - MAX_LOG_LINES), logged - 1);
    const isCutShort = this.table.ending === "unfinished" && !scene.breaks_off;
    drawScene(scene);
    drawStatus(scene, isCutShort && word("cutShort"));
    drawLog(logged ? [...earlier, scene.told] : []);
    byId("count").value = `${move} / ${this.stops.at(-1).move}`;
    byId("run").textContent = word(this.#timer ? "pause" : "run");
    fit();
    if (moment === this.#moment + 1 && move > before.move) animate(before.scene, scene);
    byId("moment").value = this.#moment = moment;
  }
}
