// The rules sheet, which tells the rules that are in force and no others.

import { byId, fill, make } from "./dom.js";
import { described } from "./house-rules.js";
import { say, word } from "./words.js";

/** For each game its paragraphs, as keys of the sentences in `sheets`. */
const PARAGRAPHS = {
  vandtia: (on) => [
    [on.play_to_last ? (on.reward === "loser" ? "goalLoser" : "goalPlaces") : "goal", "order"],
    [on.swap && "swap", on.stacking && "stacking", on.lowest_starts && "lowestStarts"],
    ["turn", on.low_card && "low"],
    [on.two_again ? "twoAgain" : "twoPasses", on.jokers && "jokers", "ten"],
    [on.sevens_reset && "sevens", on.glass_card && "glass"],
    [on.skip_card && "skip", on.reverse_card && "reverse"],
    [
      on.chance_card ? "stuckChance" : "stuck",
      on.free_pickup && "freePickup",
      on.pickup_with_up && "pickupWithUp",
    ],
    on.no_special_finish ? [on.jokers ? "finishJokers" : "finish", "finishEnd"] : [],
  ],
  vandatta: (on) => [
    ["goal", "turn"],
    [on.eight_on_eight ? "eightOnEight" : "eight", "ace", "finish", "startingAce"],
    [on.skip_card && "skip", on.reverse_card && "reverse", on.draw_two_card && "drawTwo"],
    [on.free_draw ? "mayDraw" : "mustPlay", on.draws === 1 ? "drawOne" : "drawMore"],
    [on.lappen === "manual" ? "lappenManual" : "lappenAuto"],
    [on.points === "face" ? "pointsFace" : "points", on.deals > 1 ? "match" : "single"],
  ],
};

const inForce = ({ game, rules, changed }) =>
  changed.map((name) => described(game, name, rules[name]));

/** `table` has the `game`, its `title`, all its `rules`, and the names of those `changed`. */
export function openSheet(table) {
  const sentences = word("sheets")[table.game];
  const paragraphs = PARAGRAPHS[table.game](table.rules)
    .map((keys) => keys.filter(Boolean).map((key) => say(sentences[key], table.rules)))
    .filter((parts) => parts.length);
  const items = inForce(table).map((text) => make("li", {}, text));
  byId("rules-title").textContent = table.title;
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
