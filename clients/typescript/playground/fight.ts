// Plays an example scene one action at a time, to keep the cast as it stood after each.

import { callOfAction, catalog } from "./catalog.js";
import { ask } from "./server.js";
import { mapSheets, withDefaults } from "./sheets.js";
import type { Call, Game, Json } from "./types.js";

export interface Step {
  kind: string;
  /** Absent for a GM's change to the cast. */
  call?: Call;
  /** The action as a single call would have it, with whole sheets. */
  request: Json;
  /** The names of those who take part. */
  names: string[];
  result?: Json;
  refusal?: Json;
  before: Json[];
  after: Json[];
}

/** Action i rolls at index i, as in a whole scene. Unlike there, play goes on after a refusal. */
export async function playFight(game: Game, seed: string): Promise<Step[]> {
  const { actions, ...scene } = catalog.scenes[game];
  const steps: Step[] = [];
  let cast = await withDefaults(game, scene.cast);
  for (const [index, action] of actions.entries()) {
    const played = await ask("SceneService/Play", {
      [game]: { ...scene, cast, actions: [action] },
      dice: { seed, index },
    });
    const [kind] = Object.keys(action);
    const call = callOfAction(game, kind);
    const names: string[] = [];
    const request = mapSheets(call?.input ?? "", call ? action[kind] : {}, ({ id }) => {
      const sheet = cast.find((each) => each.id === id) ?? { id };
      names.push(sheet.name || id);
      return sheet;
    });
    if (scene.houseRules) request.houseRules = scene.houseRules;
    const { results, cast: after } = played[game];
    const { refusal } = played;
    steps.push({
      kind,
      call,
      request,
      names,
      result: results[0]?.[kind],
      refusal,
      before: cast,
      after,
    });
    cast = after;
  }
  return steps;
}
