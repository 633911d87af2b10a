// A live game. The server holds it and knows the rules; this shows it and passes on clicks.

import { ask } from "./api.js";
import { isRed, symbolOf } from "./cards.js";
import { byId, classes, make } from "./dom.js";
import { animate, pace } from "./motion.js";
import { drawHint, drawLog, drawScene, drawStatus, showProblem } from "./view.js";
import { word } from "./words.js";

const MOVES_OF_PLACES = { stock: ["chance", "draw"], pile: ["pickup"], down: ["flip"] };
const CONTROLS = "#own button, #actions > *";

/** The second click of a double click must not make a second move. */
const once = (action) => (event) => event.detail > 1 || action();

export class Game {
  /** The indices of the cards that the person has lifted. */
  #lifted = [];
  #isWaiting = false;
  #isClosed = false;
  #timer;

  /** `offers` has what can be done when the game is over: `again()` and `replay(text)`. */
  constructor(key, offers) {
    this.path = `games/${key}`;
    this.offers = offers;
  }

  get name() {
    return this.state.game;
  }

  async load() {
    this.state = await ask(this.path);
  }

  show() {
    if (this.#isClosed) return;
    const { scene, choices, log } = this.state;
    this.#lifted = [];
    drawHint(null);
    drawLog(log);
    this.#draw();
    clearTimeout(this.#timer);
    if (scene.turn !== null && !choices.length)
      this.#timer = setTimeout(() => this.#send({}), pace());
  }

  close() {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    byId("actions").replaceChildren();
    drawHint(null);
  }

  onKey(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const controls = [...document.querySelectorAll(CONTROLS)];
    if (step && controls.length) {
      const now = controls.indexOf(document.activeElement);
      controls.at(now < 0 ? Math.min(step, 0) : (now + step) % controls.length).focus();
    } else if (event.key === "Escape") {
      this.#lifted = [];
      this.#draw();
    } else if (event.key.toLowerCase() === "h" && this.state.choices.length) {
      this.#hint();
    }
  }

  /** Without a move, the opponent on turn makes one. */
  async #send(move) {
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    try {
      const before = this.state.scene;
      this.state = await ask(`${this.path}/moves`, { step: this.state.step, ...move });
      if (this.#isClosed) return;
      showProblem();
      this.show();
      animate(before, this.state.scene);
    } catch (refusal) {
      if (refusal.status === 409)
        await this.load().then(() => this.show()); // Another tab has moved.
      else showProblem(refusal.message);
    } finally {
      this.#isWaiting = false;
    }
  }

  async #hint() {
    try {
      const hint = await ask(`${this.path}/hint`);
      if (hint.step === this.state.step && !this.#isClosed) drawHint(hint);
    } catch (refusal) {
      showProblem(refusal.message);
    }
  }

  #draw() {
    const { scene, choices } = this.state;
    const focused = document.activeElement.id;
    drawScene(scene, (zone, index) => this.#control(zone, index));
    drawStatus(scene, choices.length && this.#advice());
    byId("actions").replaceChildren(
      ...(scene.turn === null ? this.#endButtons() : this.#moveButtons()),
    );
    byId("felt").dataset.step = this.state.step;
    if (document.activeElement === document.body && "keyboard" in document.body.dataset) {
      (byId(focused) ?? document.querySelector(CONTROLS))?.focus();
    }
  }

  #advice() {
    const { scene, choices } = this.state;
    const [first] = this.#liftedChoices();
    if (first)
      return word("advice")[first.suit ? "suit" : scene.phase === "stack" ? "target" : "set"];
    const hasCards = choices.some((choice) => choice.cards.length);
    return word("advice")[
      hasCards || scene.phase === "lappen" ? scene.phase : scene.phase === "stack" ? "noStack" : ""
    ];
  }

  #card(index) {
    const { scene, choices } = this.state;
    return scene.seats[scene.person][choices[0].zone][index];
  }

  #choicesWith(index) {
    return this.state.choices.filter((choice) => choice.cards.includes(this.#card(index)));
  }

  #liftedChoices() {
    return this.#lifted.length ? this.#choicesWith(this.#lifted[0]) : [];
  }

  #control(zone, index) {
    const { choices } = this.state;
    const plain = choices.find((choice) => MOVES_OF_PLACES[zone]?.includes(choice.move));
    if (plain) return { title: plain.label, onclick: once(() => this.#send({ move: plain.move })) };
    if (zone !== choices[0]?.zone || !this.#choicesWith(index).length) return null;
    return {
      id: `card-${index}`,
      "aria-pressed": this.#lifted.includes(index),
      onclick: once(() => this.#click(index)),
    };
  }

  /** A card that can go only one way goes at once. Any other is lifted, or put back. */
  #click(index) {
    const choices = this.#choicesWith(index);
    const joinsSet = choices.some(
      (choice) => choice.copies > 1 && this.#liftedChoices().includes(choice),
    );
    if (choices.length === 1)
      return this.#send({ move: choices[0].move, cards: [this.#card(index)] });
    if (this.#lifted.includes(index))
      this.#lifted = this.#lifted.filter((other) => other !== index);
    else this.#lifted = joinsSet ? [...this.#lifted, index] : [index];
    return this.#draw();
  }

  #moveButtons() {
    const { choices } = this.state;
    const cards = this.#lifted.map((index) => this.#card(index));
    const offered = cards.length
      ? this.#liftedChoices()
      : choices.filter((choice) => !choice.cards.length);
    const hasCards = choices.some((choice) => choice.cards.length);
    const usual = hasCards ? null : (choices.find(({ move }) => move === "lappen") ?? choices[0]);
    const buttons = offered.map(({ move, label, suit, copies }) => {
      const isPrimary = cards.length ? copies === cards.length : move === usual?.move;
      const className = suit
        ? classes("suit", isRed(suit) && "red")
        : classes(isPrimary && "primary");
      const onclick = once(() => this.#send({ move, cards }));
      return make(
        "button",
        { className, onclick, "aria-label": label, "data-move": move },
        suit ? symbolOf(suit) : label,
      );
    });
    return choices.length
      ? [...buttons, make("button", { id: "ask-hint", onclick: () => this.#hint() }, word("hint"))]
      : [];
  }

  #endButtons() {
    const replay = () =>
      ask(`${this.path}/record`).then((record) => this.offers.replay(JSON.stringify(record)));
    return [
      make("button", { className: "primary", onclick: once(this.offers.again) }, word("newGame")),
      make(
        "button",
        { onclick: once(() => replay().catch((refusal) => showProblem(refusal.message))) },
        word("replay"),
      ),
      make(
        "a",
        { className: "button", href: `/api/${this.path}/record`, download: "" },
        word("download"),
      ),
    ];
  }
}
