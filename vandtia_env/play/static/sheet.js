// The rules sheet, which tells the rules that are in force and no others.

import { byId, fill, make } from "./dom.js";
import { described, valueOf } from "./house-rules.js";
import { titleWith } from "./variants.js";
import { say, word } from "./words.js";

const inForce = (table) => table.changed.map((name) => described(table, name, table.rules[name]));

/** `table` has the game's `title`, `words` and `variant`, its `rules`, and those `changed`. */
export function openSheet(table) {
  const { rules, words, variant } = table;
  const values = Object.fromEntries(
    Object.entries(rules).map(([name, value]) => [name, valueOf(table, value)]),
  );
  const holds = ([name, value]) => (value === true ? Boolean(rules[name]) : rules[name] === value);
  const applies = ({ when = {}, unless = {} }) =>
    Object.entries(when).every(holds) && !Object.entries(unless).some(holds);
  const paragraphs = words.sheet
    .map((sentences) => sentences.filter(applies).map(({ text }) => say(text, values)))
    .filter((parts) => parts.length);
  if (!paragraphs.length) paragraphs.push([word("noSheet")]);
  if (words.variants?.[variant]) paragraphs.unshift([words.variants[variant].sheet]);
  const items = inForce(table).map((text) => make("li", {}, text));
  byId("rules-title").textContent = titleWith(table, variant);
  byId("rules-text").replaceChildren(
    make("h3", {}, word(items.length ? "inForce" : "noHouseRules")),
    make("ul", {}, items),
    ...paragraphs.map((parts) => make("p", {}, parts.join(" "))),
    make("p", {}, word("keys")),
  );
  byId("rules").showModal();
}

/** In the panel, and as a number on the button for the sheet. */
export function drawRulesInForce(table) {
  const rules = table ? inForce(table) : [];
  byId("show-rules").dataset.count = rules.length;
  byId("in-force").hidden = !rules.length;
  fill(byId("in-force"), make("b", {}, `${word("houseRules")} `), rules.join(" · "));
}
