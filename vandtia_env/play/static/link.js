// The line to a game on the server. It notices when the server is away or the game has moved on
// elsewhere, and finds the game again.

import { ask, newestOnly } from "./api.js";
import { showProblem } from "./problem.js";
import { word } from "./words.js";

const HEARTBEAT = 2000; // Milliseconds.

export class Link {
  state = null;
  isWaiting = false;
  #isLost = false;
  #isClosed = false;
  #timer;
  #taking;
  #newest = newestOnly();

  /** `changed(before, isOurs)` is called with the earlier state when there is a new one. */
  constructor(key, changed) {
    this.path = `games/${key}`;
    this.changed = changed;
  }

  /** It comes after a move that is on its way, and gives way to one that overtakes it. */
  async load() {
    await Promise.allSettled([this.#taking]);
    const state = await this.#newest(ask(this.path));
    if (!this.state || state.step >= this.state.step) this.state = state;
  }

  watch() {
    clearTimeout(this.#timer);
    if (!this.#isClosed && this.state.scene.turn !== null)
      this.#timer = setTimeout(() => this.#compare(), HEARTBEAT);
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  /** Without a `move` in the request, the opponent on turn makes one. */
  send(request) {
    return this.#take(async () => {
      try {
        return [await ask(`${this.path}/moves`, { step: this.state.step, ...request }), true];
      } catch (refusal) {
        if (refusal.kind !== "movedOn") throw refusal;
        return [await ask(this.path), false];
      }
    });
  }

  async #compare() {
    try {
      if (!document.hidden && !this.isWaiting) {
        const { step } = await ask(`${this.path}/step`);
        if (this.#isLost || step > this.state.step) await this.#catchUp();
      }
    } catch (refusal) {
      this.#fail(refusal);
      if (!this.#isLost) return;
    }
    this.watch();
  }

  #catchUp(isOurs = this.#isLost) {
    return this.#take(async () => [await ask(this.path), isOurs]);
  }

  /** `fetchState` gives the new state, and whether it came of what this page did. */
  async #take(fetchState) {
    if (this.isWaiting) return;
    const before = this.state;
    let isOurs;
    this.isWaiting = true;
    try {
      [this.state, isOurs] = await (this.#taking = fetchState());
    } catch (refusal) {
      return this.#fail(refusal);
    } finally {
      this.isWaiting = false;
    }
    if (this.#isClosed) return;
    this.#isLost = false;
    showProblem(!isOurs && word("refusals").movedOn);
    this.changed(before, isOurs);
  }

  /** An agent that has failed would fail again, so only the person has it tried again. */
  #fail(refusal) {
    if (this.#isClosed) return;
    this.#isLost = refusal.kind !== "agentFailed";
    showProblem(refusal.message, { retry: () => this.#catchUp(true) });
  }
}
