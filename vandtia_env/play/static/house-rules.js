// The house rules: what they are called, their fields in the form, and why some do not go together.

import { make, option } from "./dom.js";
import { listed, say, word } from "./words.js";

// A `game` is what the server tells of one, in the menu or with a table. It has the `words`.

export const titleOf = (game, name) => game.words.rules[name]?.title ?? name;

/** A rule whose meaning is not told, or that has no choice, is set from the command line only. */
export const offeredRules = (game) =>
  game.rules.filter(
    ({ name, choices }) => game.words.rules[name]?.meaning && choices?.length !== 1,
  );

export const valueOf = (game, value) => game.words.values[value ?? "none"] ?? value;

/** A rule as it stands in a list of those that are in force. */
export const described = (game, name, value) =>
  value === true ? titleOf(game, name) : `${titleOf(game, name)}: ${valueOf(game, value)}`;

/** A field for each rule of a game of the menu. A change goes into `values`. */
export function ruleFields(game, values) {
  const isFlag = ({ name }) => typeof game.defaults[name] === "boolean";
  const rules = offeredRules(game);
  return [...rules.filter(isFlag), ...rules.filter((rule) => !isFlag(rule))].map((rule) => {
    const { name } = rule;
    const { title, meaning } = game.words.rules[name];
    const [input, read] = (isFlag(rule) ? flag : rule.choices ? choice : number)(
      values[name],
      game.defaults[name],
      rule.choices ?? game.limits[name],
      game,
    );
    input.name = name;
    input.oninput = input.onchange = () => (values[name] = read());
    return make("label", {}, input, make("span", {}, title, make("small", {}, meaning)));
  });
}

function flag(checked) {
  const input = make("input", { type: "checkbox", checked });
  return [input, () => input.checked];
}

function choice(value, usual, choices, game) {
  const all = usual === null ? [null, ...choices] : choices;
  const options = all.map((choice) => option(choice ?? "", valueOf(game, choice), value ?? ""));
  const input = make("select", {}, options);
  return [input, () => all[input.selectedIndex]];
}

/** Empty, it stands for the usual number. So does a wrong one, until `wrongNumber` is heeded. */
function number(value, usual, [min, max]) {
  const placeholder = usual ?? word("usualNumber");
  const input = make("input", { type: "number", min, max, placeholder, value: value ?? "" });
  return [input, () => (input.value && input.validity.valid ? input.valueAsNumber : usual)];
}

/** The browser's own message would be in the browser's language. */
export function wrongNumber(game, form) {
  const input = form.querySelector("input:invalid");
  if (!input) return "";
  return say(word("wrongNumber"), {
    rule: titleOf(game, input.name),
    min: input.min,
    max: input.max,
  });
}

/** The server has found the clash, and named the `rules` that are part of it. */
export function clashOf(game, rules) {
  const { clashes } = game.words;
  const sentence = clashes[rules.find((name) => name in clashes)] ?? clashes.other;
  const titles = rules.map((name) => say(word("quoted"), { text: titleOf(game, name) }));
  return rules.length ? say(sentence, { rules: listed(titles) }) : word("refusals").fault;
}
