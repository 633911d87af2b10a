// The page as a whole: which game or replay its address puts on the table, and its language.

import { addressOf, placeAt } from "./address.js";
import { ask } from "./api.js";
import { byId } from "./dom.js";
import { textOf } from "./files.js";
import { Game } from "./game.js";
import { openPanel } from "./panel.js";
import { showProblem, showRefusal } from "./problem.js";
import { Replay } from "./replay.js";
import { Setup } from "./setup.js";
import { drawRulesInForce, openSheet } from "./sheet.js";
import { clearTable } from "./view.js";
import { language, setLanguage } from "./words.js";

let current = null;
let currentKey = null;
let latest;

function viewAt(address, { record, key: cameFrom } = {}) {
  const place = placeAt(address);
  const { key, view } = place;
  const backTo = (key) => key && (() => visit(`#${key}`));
  if (view && key) return [new Replay(place, () => ask(`games/${key}/record`), backTo(key)), key];
  if (view && record !== undefined)
    return [new Replay(place, async () => record, backTo(cameFrom)), cameFrom];
  if (!key) return [null, null];
  const game = new Game(key, {
    again: () => openSetup(),
    replay: () => visit(addressOf({ key, view: "replay" })),
    review: () => visit(addressOf({ key, view: "review", seat: game.state.scene.person })),
  });
  return [game, key];
}

function putOnTable(view, key) {
  current?.close();
  [current, currentKey] = [view, key];
  showProblem();
  clearTable();
  openPanel(false);
  for (const dialog of document.querySelectorAll(view ? "dialog" : "dialog:not(#setup)"))
    dialog.close();
  if (view) byId("felt").focus(); // Or it would stay on the button that opened the form.
  drawRulesInForce(view?.table);
  view?.show();
}

/** Gives the refusal, if there is one. The language may change while the view is on its way. */
async function load(view) {
  const asked = language;
  const refusal = await view?.load().catch((refusal) => refusal);
  return asked === language ? refusal : load(view);
}

/** Go to a new address. If it is refused or overtaken, nothing changes. */
async function go(address, state = {}) {
  const asked = (latest = Symbol());
  const [view, key] = viewAt(address, state);
  const refusal = await load(view);
  if (asked !== latest) return;
  if (refusal) throw refusal;
  history[address === location.hash && !state.record ? "replaceState" : "pushState"](
    state,
    "",
    address,
  );
  putOnTable(view, key);
}

const visit = (address) =>
  go(address).catch((refusal) => showRefusal(refusal, () => visit(address)));

/** Show what the browser's own address names, and never another game in its place. */
async function followAddress() {
  const asked = (latest = Symbol());
  if (current instanceof Replay && current.follow()) return;
  const [view, key] = viewAt(location.hash, history.state ?? {});
  const refusal = await load(view);
  if (asked !== latest) return;
  putOnTable(refusal ? null : view, refusal ? null : key);
  if (refusal?.isPassing) showRefusal(refusal, followAddress);
  else if (!current) await openSetup(refusal?.message);
}

async function openSetup(problem) {
  const view = current;
  await setup.refresh(currentKey);
  if (view === current) setup.open({ problem, mayClose: view !== null });
}

function switchLanguage() {
  setLanguage((localStorage.language = sessionStorage.language = language === "en" ? "sv" : "en"));
  setup.refresh(currentKey);
  reload(current);
}

async function reload(view) {
  const refusal = await load(view);
  if (view !== current) return;
  if (refusal) return showRefusal(refusal, () => reload(view));
  showProblem();
  drawRulesInForce(view?.table);
  view?.show();
}

const spoken = navigator.language.startsWith("sv") ? "sv" : "en";
setLanguage(sessionStorage.language ?? localStorage.language ?? spoken);
const menu = await ask("menu").catch((refusal) => {
  showProblem(refusal.message, { retry: () => location.reload() });
  throw refusal;
});
if (menu.language && !sessionStorage.language) setLanguage(menu.language);
const setup = new Setup(menu, {
  openGame: (key) => go(`#${key}`),
  openFile: async (file) => go("#/replay/0", { record: await textOf(file), key: currentKey }),
  discarded: (key) => key === currentKey && location.assign("#"),
});

byId("new-game").onclick = () => openSetup();
byId("show-rules").onclick = () => current && openSheet(current.table);
for (const button of document.querySelectorAll("[data-closes]"))
  button.onclick = () => button.closest("dialog").close();
for (const button of document.querySelectorAll(".language")) button.onclick = switchLanguage;

addEventListener("popstate", followAddress);
addEventListener("pointerdown", () => delete document.body.dataset.keyboard);
addEventListener("keydown", (event) => {
  document.body.dataset.keyboard = "";
  if (event.repeat && event.key === "Enter") event.preventDefault(); // A held key makes one move.
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.closest("dialog");
  if (event.key === "Escape") openPanel(false);
  if (!isTaken && current?.onKey(event)) event.preventDefault(); // A field would take it too.
});
byId("setup").onclose = () => current || byId("setup").open || openSetup();

await followAddress();
