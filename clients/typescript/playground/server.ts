// Calls the server that served the page. The text goes as typed, exactly as curl would send it,
// so that the playground shows the server's own answer to a mistake.

import { RollwrightError } from "rollwright";
import { findCall } from "./catalog.js";
import type { Call, Json } from "./types.js";

// Kept in memory only: it reaches no storage, address or clipboard.
let token = "";

export function setToken(value: string): void {
  token = value.trim();
}

export async function post(call: Call, body: string): Promise<Json> {
  if (/[^!-~]/.test(token)) {
    throw new RollwrightError("UNAUTHENTICATED", "a token is ASCII with no spaces");
  }
  const headers = {
    "content-type": "application/json",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  const response = await fetch(call.path, { method: "POST", headers, body }).catch(() => undefined);
  const answer = await response?.json().catch(() => undefined);
  if (response?.ok && answer) return answer;
  if (typeof answer?.code !== "string") {
    throw new RollwrightError("UNAVAILABLE", "the server did not answer; is it still running?");
  }
  const facts = answer.details?.[0]?.debug?.metadata;
  throw new RollwrightError(answer.code.toUpperCase(), answer.message, facts);
}

/** Makes a call of the playground's own, such as "SceneService/Play". */
export function ask(name: string, request: Json): Promise<Json> {
  return post(findCall(name)!, JSON.stringify(request));
}

export function asCurl(call: Call, body: string): string {
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  return [
    `curl ${quote(new URL(call.path, location.href).href)}`,
    `-H 'Content-Type: application/json'`,
    ...(token ? [`-H "Authorization: Bearer $ROLLWRIGHT_TOKEN"`] : []),
    `--data-raw ${quote(body.trim())}`,
  ].join(" \\\n  ");
}
