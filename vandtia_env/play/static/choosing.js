// The person's turn: which cards and buttons there are to click, and the cards that are lifted.

import { isRed, rankOf, symbolOf } from "./cards.js";
import { once, repeatedly } from "./clicks.js";
import { button, classes } from "./dom.js";
import { explain } from "./view.js";
import { word } from "./words.js";

export class Choosing {
  /** The indices of the cards that the person has lifted. */
  #lifted = [];
  /** The place that was clicked, if its move takes one of the person's cards along. */
  #asking = null;

  /** `play(choice, cards)` makes a move, and `redraw()` shows a change that is none yet. */
  constructor({ scene, choices, barred, advice }, { play, redraw }) {
    Object.assign(this, { scene, choices, barred, firstAdvice: advice, play, redraw });
  }

  putBack() {
    [this.#lifted, this.#asking] = [[], null];
    this.redraw();
  }

  advice() {
    const [first] = this.#liftedChoices();
    if (this.#asking) return word("advice").along;
    if (!first) return this.firstAdvice;
    return word("advice")[first.suit ? "suit" : first.target ? "target" : "set"];
  }

  control(zone, index) {
    if (zone !== this.choices[0].zone) return this.#placeControl(zone) ?? this.#barred(zone, index);
    const card = this.#card(index);
    const along = this.choices.find((it) => it.place === this.#asking && it.card === rankOf(card));
    if (this.#asking) return { title: along.label, onclick: this.#making(along, [card]) };
    if (this.#choicesWith(index).length)
      return {
        id: `card-${index}`,
        "aria-pressed": this.#lifted.includes(index),
        onclick: once(() => this.#click(index)),
      };
    return this.#barred(zone, index);
  }

  buttons() {
    const cards = this.#lifted.map((index) => this.#card(index));
    const offered = cards.length
      ? this.#liftedChoices()
      : this.choices.filter((choice) => !choice.cards.length);
    const usual = offered.find((choice) => choice.is_usual) ?? offered[0];
    return offered.map((choice) => {
      const { move, label, suit, copies, target } = choice;
      const isPrimary = cards.length
        ? choice === this.#liftedPlay()
        : !this.#hasCards() && !this.scene.view && choice === usual;
      const brief = target || (cards.length && copies !== cards.length ? `×${copies}` : label);
      return button(
        suit ? symbolOf(suit) : offered.length > 2 ? brief : label,
        this.#making(choice, cards),
        {
          className: classes(isPrimary && "primary", suit && "suit", isRed(suit) && "red"),
          "aria-label": label,
          "data-move": move,
        },
      );
    });
  }

  /** The stock, the pile or a face-down card. None makes its own move while cards are lifted. */
  #placeControl(zone) {
    const cards = this.#lifted.map((index) => this.#card(index));
    const play = zone === "pile" && this.#liftedPlay();
    const [first, second] = this.choices.filter(({ place }) => place === zone);
    if (play) return { title: play.label, onclick: this.#making(play, cards) };
    if (!first) return null;
    if (cards.length) return { title: word("lifted"), onclick: () => explain(word("lifted")) };
    if (!second) return { title: first.label, onclick: this.#making(first) };
    const ask = () => {
      this.#asking = this.#asking ? null : zone;
      this.redraw();
    };
    return { "aria-pressed": this.#asking === zone, onclick: once(ask) };
  }

  #barred(zone, index) {
    const reason = this.barred[zone]?.[index];
    return reason ? { isBarred: true, title: reason, onclick: () => explain(reason) } : null;
  }

  #making(choice, cards = []) {
    return (choice.repeats ? repeatedly : once)(() => this.play(choice, cards));
  }

  #hasCards() {
    return this.choices.some((choice) => choice.cards.length);
  }

  #card(index) {
    return this.scene.seats[this.scene.person][this.choices[0].zone][index];
  }

  #choicesWith(index) {
    return this.choices.filter((choice) => choice.cards.includes(this.#card(index)));
  }

  #liftedChoices() {
    return this.#lifted.length ? this.#choicesWith(this.#lifted[0]) : [];
  }

  /** The move that lays just the lifted cards on the pile, if nothing is left to choose. */
  #liftedPlay() {
    const isWhole = ({ copies, suit, target }) =>
      copies === this.#lifted.length && !suit && !target;
    return this.#liftedChoices().find(isWhole);
  }

  /** A card that can go only one way goes at once. Any other is lifted, or put back. */
  #click(index) {
    const choices = this.#choicesWith(index);
    const joinsSet = choices.some(
      (choice) => choice.copies > 1 && this.#liftedChoices().includes(choice),
    );
    if (choices.length === 1) return this.play(choices[0], [this.#card(index)]);
    if (this.#lifted.includes(index))
      this.#lifted = this.#lifted.filter((other) => other !== index);
    else this.#lifted = joinsSet ? [...this.#lifted, index] : [index];
    return this.redraw();
  }
}
