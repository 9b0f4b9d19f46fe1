// The calls, messages, rules and scenes that were extracted when the page was built.

import type { Call, Catalog, Game } from "./types.js";

export const catalog: Catalog = await (await fetch("catalog.json")).json();

export const GAME_NAMES: Record<Game, string> = { d100: "d100", hyperlite: "Hyperlite" };

/** Finds a call by its short name, such as "DiceService/Roll". */
export function findCall(name: string): Call | undefined {
  return catalog.calls.find((call) => shortName(call) === name);
}

export function shortName(call: Call): string {
  return `${call.service}/${call.name}`;
}

/** Finds the single call that a scene's action stands for. */
export function callOfAction(game: Game, kind: string): Call | undefined {
  const actions = catalog.messages[`rollwright.scene.v1.${actionType(game)}`];
  const request = actions.find((field) => field.name === kind)?.message;
  return catalog.calls.find((call) => call.input === request);
}

function actionType(game: Game): string {
  return game === "d100" ? "D100Action" : "HyperliteAction";
}
