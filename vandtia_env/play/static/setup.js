// The form for a new game. The server's menu tells which games, opponents and rules there are.

import { ask, newestOnly, remove } from "./api.js";
import { cardElement } from "./cards.js";
import { byId, make, option } from "./dom.js";
import { clashOf, offeredRules, ruleFields, wrongNumber } from "./house-rules.js";
import { drawOpponents, seatedOpponents } from "./opponents.js";
import { openSheet } from "./sheet.js";
import { drawUnfinished } from "./unfinished.js";
import { setVariant, titleWith, variantOf } from "./variants.js";
import { Wishes } from "./wishes.js";
import { word } from "./words.js";

export class Setup {
  /** The server's word on the wishes: the agents that are `unable`, and the `strongest` other. */
  #verdict = { unable: {} };
  /** Why the wishes cannot be dealt. */
  #fault = "";
  /** Why the last thing that the person did has failed. Only the next that they do takes it away. */
  #refusal = "";
  #newestMenu = newestOnly();
  #newestVerdict = newestOnly();
  #key;

  /** `actions` has `openGame(key)`, `openFile(file)` and `discarded(key)`. */
  constructor(menu, actions) {
    Object.assign(this, { menu, actions, wishes: new Wishes(menu) });
    byId("order").onchange = ({ target }) => target.type === "file" || this.#changed();
    byId("order").oninput = () => this.wishes.keep();
    byId("order").onsubmit = (event) => {
      event.preventDefault();
      byId("deal").disabled = true;
      this.#attempt(() => this.#deal()).finally(() => (byId("deal").disabled = false));
    };
    byId("preview-rules").onclick = () => {
      const { title, words, defaults } = this.game;
      const { rules } = this.wishes.table;
      const changed = Object.keys(rules).filter((rule) => rules[rule] !== defaults[rule]);
      openSheet({ title, words, rules, changed, variant: variantOf(this.game, rules) });
    };
    byId("open-record").onclick = () => byId("record-file").click();
    byId("record-file").onchange = ({ target }) => {
      const [file] = target.files;
      target.value = "";
      this.#attempt(() => actions.openFile(file), `${file.name}: `);
    };
    this.#draw();
  }

  get game() {
    return this.menu.games.find(({ name }) => name === this.wishes.game);
  }

  /** While there is a game to go on with, Enter does that, and deals no new one. */
  open({ problem, mayClose }) {
    if (problem) this.#tell(problem);
    byId("close-setup").hidden = !mayClose;
    byId("setup").oncancel = (event) => mayClose || event.preventDefault();
    if (!byId("setup").open) byId("setup").showModal();
    const first = byId("unfinished-games").querySelector("button") ?? byId("deal");
    first.focus({ preventScroll: true });
  }

  /** The language may have changed, or the server have been started with other flags. */
  refresh(currentKey) {
    this.#key = currentKey;
    return this.#attempt(async () => {
      this.menu = await this.#newestMenu(ask("menu"));
      this.wishes = new Wishes(this.menu);
      this.#draw();
      await Promise.all([this.#drawUnfinished(), this.#check()]);
    });
  }

  async #attempt(action, subject = "") {
    this.#tell("");
    try {
      await action();
    } catch (refusal) {
      this.#tell(subject + refusal.message);
    }
  }

  #tell(refusal = this.#refusal) {
    this.#refusal = refusal;
    byId("setup-problem").textContent = refusal || this.#fault;
  }

  async #deal() {
    if (!(await this.#check())) return;
    const opponents = seatedOpponents(this.wishes.table, this.#verdict);
    const { key } = await ask("games", { ...this.wishes.order(), opponents });
    await this.actions.openGame(key);
  }

  #changed() {
    this.wishes.keep();
    this.#drawPreset();
    this.#attempt(() => this.#check());
  }

  /** Whether the wishes can be dealt. If not, the form says why. */
  async #check() {
    const { cause, ...verdict } = await this.#newestVerdict(ask("tables", this.wishes.order()));
    const { game } = this;
    if (!cause && JSON.stringify(verdict) !== JSON.stringify(this.#verdict)) {
      this.#verdict = verdict;
      this.#drawOpponents();
    }
    this.#fault = wrongNumber(game, byId("order")) || (cause ? clashOf(game, cause.rules) : "");
    this.#tell();
    return !this.#fault;
  }

  #drawUnfinished() {
    const discard = async (key) => {
      await remove(`games/${key}`);
      await this.#drawUnfinished();
      this.actions.discarded(key);
    };
    return drawUnfinished(this.#key, {
      resume: (key) => this.#attempt(() => this.actions.openGame(key)),
      discard: (key) => this.#attempt(() => discard(key)),
    });
  }

  #draw() {
    const fields = this.menu.games.flatMap((game) =>
      ["", ...Object.keys(game.presets)].map((variant) => this.#gameField(game, variant)),
    );
    byId("games").replaceChildren(...fields);
    this.#drawGame();
  }

  /** A variant stands in the list as a game of its own. */
  #gameField(game, variant) {
    const { emblem = game.emblem, about = game.words.about } = game.words.variants?.[variant] ?? {};
    const onchange = () => {
      this.wishes.game = game.name;
      setVariant(game, this.wishes.table.rules, variant);
      this.#verdict = { unable: {} };
      this.#drawGame();
    };
    const value = `${game.name} ${variant}`;
    const input = make("input", { type: "radio", name: "game", value, onchange });
    const text = make(
      "span",
      {},
      make("b", {}, titleWith(game, variant)),
      make("small", {}, about),
    );
    return make("label", {}, input, cardElement(emblem), text);
  }

  #drawGame() {
    const { opponents, rules } = this.wishes.table;
    const counts = this.game.players.map((count) => option(count, count, opponents.length + 1));
    byId("players").replaceChildren(...counts);
    byId("players").onchange = ({ target }) => {
      this.wishes.setPlayers(Number(target.value));
      this.#drawSeats();
    };
    byId("house-rules").replaceChildren(...ruleFields(this.game, rules));
    this.#drawPreset();
    this.#drawSeats();
  }

  #drawPreset() {
    const { defaults, presets, words } = this.game;
    const { rules } = this.wishes.table;
    const offered = offeredRules(this.game).map(({ name }) => name);
    const variant = variantOf(this.game, rules);
    const isPlain = offered.every((rule) => rules[rule] === defaults[rule]);
    const titleOf = (name) => words.presets[name] ?? name;
    const chosen = variant || (isPlain ? "plain" : "own");
    byId("order").elements.game.value = `${this.game.name} ${variant}`;
    byId("preset").replaceChildren(
      ...["plain", ...Object.keys(presets)].map((it) => option(it, titleOf(it), chosen)),
      option("own", words.presets.own, chosen, { disabled: true }),
    );
    byId("preset").onchange = ({ target }) => {
      if (target.value === "plain") for (const rule of offered) rules[rule] = defaults[rule];
      else setVariant(this.game, rules, target.value);
      byId("house-rules").replaceChildren(...ruleFields(this.game, rules));
    };
  }

  #drawSeats() {
    const { seat, opponents } = this.wishes.order();
    const seats = [0, ...opponents].map((_, k) => option(k, word("ordinals")[k], seat));
    byId("seat").replaceChildren(option("", word("drawn")), ...seats);
    byId("seat").onchange = ({ target }) =>
      (this.wishes.seat = target.value ? Number(target.value) : null);
    this.#drawOpponents();
  }

  #drawOpponents() {
    drawOpponents(this.game, this.wishes.table, this.#verdict);
  }
}
