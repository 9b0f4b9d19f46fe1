// The shapes that the playground passes around.

/** A message as the server reads and writes it. The catalog, not a type, describes its fields. */
export type Json = Record<string, any>;

export type Game = "d100" | "hyperlite";

export interface Call {
  /** Such as "rollwright.dice.v1.DiceService/Roll". */
  path: string;
  service: string;
  name: string;
  comment: string;
  input: string;
  output: string;
  game?: Game;
  /** What GetActionOdds calls this action, if it has odds. */
  oddsKind?: string;
}

export interface Field {
  name: string;
  type: string;
  comment: string;
  message?: string;
  choices?: string[];
}

/** What scripts/catalog.ts extracts into catalog.json. */
export interface Catalog {
  calls: Call[];
  messages: Record<string, Field[]>;
  rules: Record<string, string>;
  scenes: Record<Game, { cast: Json[]; actions: Json[]; houseRules?: Json }>;
}

export interface ViewProps {
  /** The address, after the view's own name. */
  route: string[];
  /** Goes up with each change of token. */
  attempt: number;
}
