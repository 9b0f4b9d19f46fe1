// Asks for the odds of a call.

import { ask } from "./server.js";
import type { Call, Json } from "./types.js";

export function hasOdds(call: Call): boolean {
  return Boolean(call.oddsKind) || call.service === "DiceService";
}

export function oddsOf(call: Call, request: Json): Promise<Json> {
  if (!call.game) return ask("OddsService/GetRollOdds", { expression: request.expression });
  return ask("OddsService/GetActionOdds", { [call.game]: { [call.oddsKind!]: request } });
}
