// The form for a new game. The server's menu tells which games, opponents and rules there are.

import { cardElement } from "./cards.js";
import { byId, make, option } from "./dom.js";
import { word } from "./words.js";

const PLAYERS = [2, 3, 4, 5, 6, 7, 8];
const EMBLEMS = { vandtia: "10H", vandatta: "8S" };

export class Setup {
  /** The choices are kept in `menu`, so that the next game starts from them. */
  constructor(menu) {
    this.menu = menu;
  }

  get game() {
    return this.menu.games.find((game) => game.name === this.menu.game);
  }

  order() {
    const { name, opponents, rules } = this.game;
    return {
      game: name,
      opponents,
      seat: this.menu.seat,
      rules: Object.fromEntries(rules.map((rule) => [rule.name, rule.value])),
    };
  }

  draw() {
    byId("games").replaceChildren(...this.menu.games.map((game) => this.#gameField(game)));
    this.#drawGame();
  }

  #gameField({ name, title }) {
    const onchange = () => {
      this.menu.game = name;
      this.#drawGame();
    };
    const input = make("input", {
      type: "radio",
      name: "game",
      checked: name === this.menu.game,
      onchange,
    });
    const text = make("span", {}, make("b", {}, title), make("small", {}, word("about")[name]));
    return make("label", {}, input, cardElement(EMBLEMS[name]), text);
  }

  #drawGame() {
    const { opponents, rules } = this.game;
    byId("players").replaceChildren(
      ...PLAYERS.map((count) => option(count, count, opponents.length + 1)),
    );
    byId("players").onchange = ({ target }) => {
      this.game.opponents = Array.from(
        { length: target.value - 1 },
        (_, k) => opponents[k] ?? opponents.at(-1),
      );
      this.#drawGame();
    };
    if (this.menu.seat > opponents.length) this.menu.seat = null;
    const seats = [0, ...opponents].map((_, seat) =>
      option(seat, word("ordinals")[seat], this.menu.seat),
    );
    byId("seat").replaceChildren(option("", word("drawn")), ...seats);
    byId("seat").onchange = ({ target }) =>
      (this.menu.seat = target.value ? Number(target.value) : null);
    byId("opponents").replaceChildren(...opponents.map((_, index) => this.#opponentField(index)));
    byId("house-rules").replaceChildren(
      ...rules
        .filter((rule) => word("house")[rule.name])
        .sort(flagsFirst)
        .map(ruleField),
    );
  }

  #opponentField(index) {
    const { agents, opponents } = this.game;
    const settings = {
      "aria-label": `${word("opponent")} ${index + 1}`,
      onchange: ({ target }) => (opponents[index] = target.value),
    };
    return make(
      "select",
      settings,
      agents.map((name) => option(name, name, opponents[index])),
    );
  }
}

const isFlag = (rule) => typeof rule.value === "boolean";
const flagsFirst = (a, b) => isFlag(b) - isFlag(a);

function ruleField(rule) {
  const { name, value, choices } = rule;
  const [title, meaning] = word("house")[name];
  let input;
  if (isFlag(rule)) input = make("input", { type: "checkbox", checked: value });
  else if (choices)
    input = make(
      "select",
      {},
      choices.map((choice) => option(choice, word("values")[choice], value)),
    );
  else
    input = make("input", {
      type: "number",
      min: 1,
      value: value ?? "",
      placeholder: word("values").auto,
    });
  input.name = name;
  input.onchange = () => (rule.value = isFlag(rule) ? input.checked : input.value || null);
  return make("label", {}, input, make("span", {}, title, make("small", {}, meaning)));
}
