// A recorded game, to step through. Its address follows each step.

import { addressOf, placeAt } from "./address.js";
import { ask, newestOnly } from "./api.js";
import { byId, option } from "./dom.js";
import { fit } from "./fit.js";
import { animate, pace } from "./motion.js";
import { drawLog } from "./panel.js";
import { showProblem, showRefusal } from "./problem.js";
import { Review } from "./review.js";
import { drawScene, drawStatus } from "./view.js";
import { word } from "./words.js";

const LEAST_PAUSE = 60; // Milliseconds.
const REST = 300;
const PACES_A_SHOWDOWN = 3;

export class Replay {
  #place;
  /** The index of a stop. There is one for each move, and one more for each showdown. */
  #moment = 0;
  #review = null;
  #historyState;
  #timer = null;
  #addressTimer;
  #isClosed = false;
  #newest = newestOnly();

  /** `fetchRecord()` gives the record, and `leave()`, if there is a game to go to, goes there. */
  constructor(place, fetchRecord, leave) {
    this.#place = place;
    this.fetchRecord = fetchRecord;
    this.leave = leave;
  }

  get lastMove() {
    return this.stops.at(-1).move || 1;
  }

  async load() {
    this.record ??= await this.fetchRecord();
    const answer = ask("replays", this.record, { seat: this.#place.seat });
    const { frames, ...table } = await this.#newest(answer);
    this.table = table;
    this.stops = frames.flatMap(({ scene, showdown, logged }, move) => [
      ...(showdown ? [{ scene: showdown, logged: logged - 1, move, isCount: true }] : []),
      { scene, logged, move, isCount: false },
    ]);
    this.log = [];
    for (const { scene, logged } of this.stops) if (logged) this.log[logged - 1] = scene.told;
  }

  show() {
    if (this.#isClosed) return;
    const { seats, person } = this.stops[0].scene;
    const { seat, view, move, isCount } = this.#place;
    const isReview = view === "review" && this.table.can_review;
    const views = seats.map(({ name }, number) => option(number, name, seat));
    this.#historyState ??= history.state;
    byId("viewer").replaceChildren(option("", word("allCards")), ...views);
    byId("viewer").onchange = ({ target }) => this.#change({ seat: target.value });
    byId("moment").max = this.stops.length - 1;
    byId("moment").oninput = ({ target }) => this.#stopAt(Number(target.value), true);
    byId("moment").onchange = () => this.#noteAddress();
    byId("back").onclick = () => this.#stopAt(this.#moment - 1);
    byId("forward").onclick = () => this.#stopAt(this.#moment + 1);
    byId("run").onclick = () => (this.#timer ? this.#stopAt(this.#moment) : this.#run());
    byId("review-replay").hidden = !this.table.can_review;
    byId("review-replay").ariaPressed = isReview;
    byId("review-replay").onclick = () => this.#change({ view: isReview ? "replay" : "review" });
    byId("leave-replay").hidden = !this.leave;
    byId("leave-replay").onclick = this.leave;
    byId("player").hidden = false;
    this.#review?.close();
    this.#review = isReview ? new Review(this, seat || (person ?? 0)) : null;
    this.#stopAt((this.#moment = this.#momentOf(move, isCount)));
  }

  /** Whether the browser's address is in this record. If so, the replay goes there. */
  follow() {
    const isOurs = this.#hasAddress();
    if (isOurs) this.#change(placeAt(location.hash));
    return isOurs;
  }

  addressAt(move) {
    return addressOf({ ...this.#place, move, isCount: false });
  }

  goTo(move) {
    this.#stopAt(this.#momentOf(move, false));
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#review?.close();
    byId("player").hidden = true;
  }

  /** Whether the key is one of the replay's. */
  onKey({ key, repeat }) {
    const moment = {
      ArrowLeft: this.#moment - 1,
      ArrowRight: this.#moment + 1,
      Home: 0,
      End: Infinity,
    }[key];
    if (moment !== undefined) this.#stopAt(moment, repeat);
    return moment !== undefined;
  }

  redraw() {
    const { scene, logged, move } = this.stops[this.#moment];
    const isCutShort = this.table.ending === "unfinished" && !scene.breaks_off;
    drawScene(scene, (...card) => ({ marks: this.#review?.marksAt(move, ...card) }));
    drawStatus(scene, isCutShort && word("cutShort"));
    drawLog(logged ? [...this.log.slice(0, logged - 1), scene.told] : []);
    this.#review?.show(move);
    byId("moment").value = this.#moment;
    byId("count").value = `${move} / ${this.stops.at(-1).move}`;
    byId("run").textContent = word(this.#timer ? "pause" : "run");
    fit();
  }

  /** Only another seat's view has to be fetched. */
  async #change(
    changes,
    isStale = changes.seat !== undefined && changes.seat !== this.#place.seat,
  ) {
    Object.assign(this.#place, changes);
    const refusal = isStale && (await this.load().catch((refusal) => refusal));
    if (this.#isClosed) return;
    if (refusal) return showRefusal(refusal, () => this.#change({}, true));
    if (isStale) showProblem();
    this.show();
  }

  #momentOf(move, isCount) {
    const last = this.stops.findLastIndex((stop) => stop.move <= move);
    return isCount && this.stops[last - 1]?.isCount ? last - 1 : last;
  }

  #run() {
    const next = (this.#moment + 1) % this.stops.length;
    const paces = this.stops[next].scene.turn === null ? PACES_A_SHOWDOWN : 1;
    const pause = paces * Math.max(pace(), LEAST_PAUSE);
    this.#timer = next < this.stops.length - 1 ? setTimeout(() => this.#run(), pause) : null;
    this.#show(next, true);
  }

  #stopAt(moment, isPassing = false) {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.#show(Math.max(0, Math.min(moment, this.stops.length - 1)), isPassing);
  }

  /** Browsers refuse a rush of new addresses, so a moment that `isPassing` gets one only at rest. */
  #show(moment, isPassing) {
    const [before, { scene, move, isCount }] = [this.stops[this.#moment], this.stops[moment]];
    const isNext = moment === this.#moment + 1 && move > before.move;
    this.#moment = moment;
    Object.assign(this.#place, { move, isCount });
    this.redraw();
    if (isNext) animate(before.scene, scene);
    clearTimeout(this.#addressTimer);
    if (isPassing) this.#addressTimer = setTimeout(() => this.#noteAddress(), REST);
    else this.#noteAddress();
  }

  /** The browser may already have gone on to an address whose view is on its way. */
  #noteAddress() {
    if (!this.#isClosed && this.#hasAddress())
      history.replaceState(this.#historyState, "", addressOf(this.#place));
  }

  /** An address that was typed has no state, and so means the file that is open. */
  #hasAddress() {
    const { key, view } = placeAt(location.hash);
    const { record = this.record } = history.state ?? {};
    return Boolean(view) && key === this.#place.key && record === this.record;
  }
}
