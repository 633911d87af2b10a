// Records that come from the person's disk, or go to it.

import { Refusal } from "./api.js";
import { make } from "./dom.js";

const MAX_BYTES = 2 ** 21; // What the server takes, if it is in UTF-16.

/** The text of a file, in the encodings that the command line reads too. */
export async function textOf(file) {
  if (file.size > MAX_BYTES) throw new Refusal({ kind: "tooLarge" });
  const content = await file.arrayBuffer().catch(() => {
    throw new Refusal({ kind: "unreadable" });
  });
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[new Uint8Array(content)[0]] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(content);
  } catch {
    return new TextDecoder("windows-1252").decode(content);
  }
}

/** With a line for each key, as the server writes a record. */
export function download(record) {
  const lines = Object.entries(record).map(([key, part]) => `  "${key}": ${JSON.stringify(part)}`);
  const file = new Blob([`{\n${lines.join(",\n")}\n}\n`], { type: "application/json" });
  const now = new Date().toLocaleString("sv").replace(" ", "-").replaceAll(":", ""); // Year first.
  make("a", { href: URL.createObjectURL(file), download: `${record.game}-${now}.json` }).click();
}
