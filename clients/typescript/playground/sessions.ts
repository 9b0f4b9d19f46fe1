// Audited sessions for the playground's examples.

import { catalog } from "./catalog.js";
import { ask } from "./server.js";

const { actions, ...table } = catalog.scenes.hyperlite;

export const CONTRIBUTION = { contribution: { player: "Ada", text: "a word of my own" } };

/** Plays the Hyperlite scene as an audited session, and returns its transcript. */
export async function playSampleSession(): Promise<string> {
  const opened = await ask("AuditService/OpenSession", { hyperlite: table });
  const { entries, cursor } = await ask("AuditService/Record", {
    cursor: opened.cursor,
    actions: [CONTRIBUTION, ...actions.map((hyperlite) => ({ hyperlite }))],
  });
  const closed = await ask("AuditService/CloseSession", { cursor });
  return [opened, ...entries, closed].map(({ receipt }) => `${JSON.stringify(receipt)}\n`).join("");
}
