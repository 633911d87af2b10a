// The opponents in the form for a new game, and who stands in for one that cannot see a rule.

import { byId, fill, make, option } from "./dom.js";
import { titleOf } from "./house-rules.js";
import { listed, say, word } from "./words.js";

/** A wish for an agent that is unable is kept, for when the rule is off again. */
export const seatedOpponents = ({ opponents }, { unable, strongest }) =>
  opponents.map((name) => (unable[name] ? strongest : name));

/** A field for each seat. `game` is of the menu, and a change goes into `wished`. */
export function drawOpponents(game, wished, verdict) {
  const { unable } = verdict;
  const remarkOn = (name) => (unable[name] ? word("cannotSee") : word("strengths")[name]);
  const textOf = (name) => [game.labels[name], remarkOn(name)].filter(Boolean).join(" – ");
  const fields = seatedOpponents(wished, verdict).map((chosen, index) => {
    const onchange = ({ target }) => {
      wished.opponents[index] = target.value;
      tellOfStandIn(game, wished, verdict);
      tellOfManners(game, wished, verdict);
    };
    return make(
      "select",
      { "aria-label": `${word("opponent")} ${index + 1}`, onchange },
      game.agents.map((name) => option(name, textOf(name), chosen, { disabled: !!unable[name] })),
    );
  });
  byId("opponents").replaceChildren(...fields);
  tellOfStandIn(game, wished, verdict);
  tellOfManners(game, wished, verdict);
}

/** Of a chosen agent, or else of the strongest, if it plays in a way that may look like a fault. */
function tellOfManners({ labels, words }, wished, verdict) {
  const { manners = {}, strongest } = verdict;
  const name = [...seatedOpponents(wished, verdict), strongest].find((name) => manners[name]);
  fill(byId("manners"), name && say(words.manners[manners[name]], { agent: labels[name] }));
}

function tellOfStandIn(game, { opponents }, { unable, strongest }) {
  const { labels } = game;
  const replaced = [...new Set(opponents)].filter((name) => unable[name]);
  const rules = [...new Set(replaced.flatMap((name) => unable[name]))];
  const parts = {
    agents: listed(replaced.map((name) => labels[name])),
    rules: rules.map((rule) => titleOf(game, rule)).join(", "),
    strongest: labels[strongest],
  };
  fill(byId("unable"), replaced.length > 0 && say(word("unable"), parts));
}
