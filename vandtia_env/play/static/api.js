// Requests to the server.

import { language, word } from "./words.js";

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A GET, or with `body` a POST. A string is sent as it is. */
export async function ask(path, body, query = {}) {
  const post = body !== undefined && {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: typeof body === "string" ? body : JSON.stringify(body),
  };
  let response;
  try {
    response = await fetch(
      `/api/${path}?${new URLSearchParams({ ...query, language })}`,
      post || {},
    );
  } catch {
    throw new Refusal(word("noServer"));
  }
  const answer = await response.json();
  if (!response.ok) throw new Refusal(answer.error, response.status);
  return answer;
}
