// A game's variants, which are its presets. One is on while all of its rules hold, whatever else does.

/** `game` is of the menu. Gives "" for none. */
export const variantOf = ({ presets }, rules) =>
  Object.keys(presets).find((name) =>
    Object.entries(presets[name]).every(([rule, value]) => rules[rule] === value),
  ) ?? "";

/** The rules that neither it nor the one before it names stay as they are. */
export function setVariant(game, rules, variant) {
  const { presets, defaults } = game;
  for (const rule in presets[variantOf(game, rules)]) rules[rule] = defaults[rule];
  Object.assign(rules, presets[variant]);
}

export const titleWith = ({ title, words }, variant) =>
  words.presets[variant] ?? (variant || title);
