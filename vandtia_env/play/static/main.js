// The page as a whole: its dialogs, its language, and which game or replay is on the table.

import { ask } from "./api.js";
import { byId, make } from "./dom.js";
import { Game } from "./game.js";
import { Replay } from "./replay.js";
import { Setup } from "./setup.js";
import { showProblem } from "./view.js";
import { language, setLanguage, word } from "./words.js";

const menu = await ask("menu");
const setup = new Setup(menu);
let current = null;

/** Put a game or a replay on the table. If it is refused, the table stays as it was. */
async function open(next) {
  await next.load();
  current?.close();
  current = next;
  showProblem();
  byId("setup").close();
  next.show();
}

async function openGame(key) {
  await open(new Game(key, { again: () => openSetup(), replay: (text) => open(new Replay(text)) }));
  history.replaceState(null, "", `#${key}`); // So that a reload finds the game again.
}

function openSetup(problem = "") {
  byId("setup-problem").textContent = problem;
  if (!byId("setup").open) byId("setup").showModal();
}

function translate(chosen) {
  setLanguage(chosen);
  for (const element of document.querySelectorAll("[data-word]"))
    element.textContent = word(element.dataset.word);
  for (const element of document.querySelectorAll("[data-label]"))
    element.ariaLabel = word(element.dataset.label);
  setup.draw();
}

/** The text of a file, in the encodings that the command line reads too. */
async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0]] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

const inSetup = (action) => async (event) => {
  event.preventDefault();
  await action().catch((refusal) => openSetup(refusal.message));
};

byId("new-game").onclick = () => openSetup();
byId("order").onsubmit = inSetup(async () => {
  byId("deal").disabled = true;
  try {
    await openGame((await ask("games", setup.order())).key);
  } finally {
    byId("deal").disabled = false;
  }
});
byId("open-record").onclick = () => byId("record-file").click();
byId("record-file").onchange = inSetup(async () => {
  const text = await textOf(byId("record-file").files[0]);
  byId("record-file").value = "";
  await open(new Replay(text));
});

byId("show-rules").onclick = () => {
  const game = menu.games.find(({ name }) => name === current?.name) ?? setup.game;
  byId("rules-title").textContent = game.title;
  byId("rules-text").replaceChildren(
    ...[...word("sheets")[game.name], word("keys")].map((text) => make("p", {}, text)),
  );
  byId("rules").showModal();
};
for (const button of document.querySelectorAll("[data-closes]"))
  button.onclick = () => button.closest("dialog").close();

for (const button of document.querySelectorAll(".language")) {
  button.onclick = async () => {
    translate((localStorage.language = language === "en" ? "sv" : "en"));
    await current?.load().then(
      () => current.show(),
      (refusal) => showProblem(refusal.message),
    );
  };
}
byId("pace").value = localStorage.pace ?? byId("pace").value;
byId("pace").onchange = ({ target }) => (localStorage.pace = target.value);

addEventListener("pointerdown", () => delete document.body.dataset.keyboard);
addEventListener("keydown", (event) => {
  document.body.dataset.keyboard = "";
  if (event.repeat && event.key === "Enter") event.preventDefault(); // A held key makes one move.
  const isTaken =
    event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog, input, select");
  if (!isTaken) current?.onKey(event);
});

translate(
  menu.language ?? localStorage.language ?? (navigator.language.startsWith("sv") ? "sv" : "en"),
);
const key = location.hash.match(/^#([\w-]+)$/)?.[1];
if (key) await openGame(key).catch(() => openSetup(word("gone")));
else openSetup();
