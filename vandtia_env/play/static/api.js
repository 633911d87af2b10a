// Requests to the server, and its refusals in the page's language.

import { whileBusy } from "./busy.js";
import { language, say, word } from "./words.js";

const UNNOTICED = /\/step$|^reviews$/; // A heartbeat, and what shows its own progress.

export class Refusal extends Error {
  /** `cause` has a `kind`, and the parts of that kind's sentence. */
  constructor(cause) {
    const sentences = word("refusals");
    super(say(sentences[cause.kind] ?? sentences.fault, cause), { cause });
    this.kind = cause.kind;
    /** Whether the same request may well succeed in a while. */
    this.isPassing = ["noServer", "noSecret"].includes(cause.kind);
  }
}

/** A GET, or with `body` a POST. A string is sent as it is. */
export function ask(path, body, query = {}) {
  const post = body !== undefined && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: typeof body === "string" ? body : JSON.stringify(body),
  };
  const answer = request(path, query, post || {});
  return UNNOTICED.test(path) ? answer : whileBusy(path, answer);
}

export const remove = (path) => request(path, {}, { method: "DELETE" });

/**
 * For a question that may be asked again before its answer has come. The function that this makes
 * takes the promise of each answer, and gives everyone who waits the newest.
 */
export function newestOnly() {
  let newest;
  return async (answer) => {
    newest = answer;
    do await Promise.allSettled([(answer = newest)]);
    while (answer !== newest);
    return answer;
  };
}

async function request(path, query, settings) {
  let response, text;
  try {
    const address = `/api/${path}?${new URLSearchParams({ ...query, language })}`;
    response = await fetch(address, settings);
    text = await response.text();
  } catch {
    throw new Refusal({ kind: "noServer" });
  }
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = isJson ? JSON.parse(text) : {};
  if (!response.ok)
    throw new Refusal(answer.cause ?? { kind: response.status === 400 ? "illegal" : "fault" });
  return answer;
}
