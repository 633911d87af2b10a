// The page's own words. What is said about a game comes from the server, in the same language.

import en from "./words.en.js";
import sv from "./words.sv.js";

export let language = "en";

export function setLanguage(chosen) {
  document.documentElement.lang = language = chosen;
}

export const word = (key) => ({ en, sv })[language][key];
