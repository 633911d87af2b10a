// The page's own words. What is said about a game comes from the server, in the same language.

import en from "./words.en.js";
import sv from "./words.sv.js";

const WORDS = { en, sv };

export let language = "en";

export function setLanguage(chosen) {
  document.documentElement.lang = language = chosen;
  for (const element of document.querySelectorAll("[data-word]"))
    element.textContent = word(element.dataset.word);
  for (const element of document.querySelectorAll("[data-label]"))
    element.ariaLabel = word(element.dataset.label);
}

export const word = (key) => WORDS[language][key];

/** A sentence with its `{parts}` filled in. */
export const say = (sentence, parts) => sentence.replace(/{(\w+)}/g, (_, name) => parts[name]);

export const listed = (names) => new Intl.ListFormat(language).format(names);

export const percent = (share) => share.toLocaleString(language, { style: "percent" });
