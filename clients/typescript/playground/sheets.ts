// Finds the character sheets in a message, and works out what a call changed on them.

import { catalog } from "./catalog.js";
import { ask } from "./server.js";
import { words } from "./text.js";
import type { Call, Game, Json } from "./types.js";

export interface SheetChange {
  before?: Json;
  after: Json;
}

type Visit = (sheet: Json, place: string, game: Game) => Json;

/** Copies a message, with each sheet replaced by what `visit` returns. */
export function mapSheets(type: string, value: any, visit: Visit, place = ""): any {
  if (Array.isArray(value)) return value.map((v, i) => mapSheets(type, v, visit, `${place}/${i}`));
  if (value === null) return value;
  if (type.endsWith(".Character")) return visit(value, place, type.split(".")[1] as Game);
  const entries = Object.entries(value).map(([key, each]) => {
    const name = key.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    const inner = catalog.messages[type].find((field) => field.name === name)?.message;
    // A request's targets/0/character comes back as targets/0.
    const step = name === "character" ? "" : `/${name}`;
    return [key, inner ? mapSheets(inner, each, visit, place + step) : each];
  });
  return Object.fromEntries(entries);
}

/** Asks the server to fill in the sheets' defaults, so that those do not show as changes. */
export async function withDefaults(game: Game, sheets: Json[]): Promise<Json[]> {
  const cast = sheets.map((sheet, i) => ({ ...sheet, id: sheet.id || `unnamed ${i}` }));
  const played = await ask("SceneService/Play", { [game]: { cast } });
  return played[game].cast.map((sheet: Json, i: number) => ({ ...sheet, id: sheets[i].id ?? "" }));
}

/** Pairs each sheet of an answer with the one that was sent. */
export async function sheetChanges(call: Call, request: Json, answer: Json) {
  const [sent, returned] = [sheetsIn(call.input, request), sheetsIn(call.output, answer)];
  if (!returned.game) return [];
  const filled = await withDefaults(returned.game, [...sent.sheets.values()]);
  const before = new Map([...sent.sheets.keys()].map((key, i) => [key, filled[i]]));
  return [...returned.sheets].map(([key, after]): SheetChange => ({
    before: before.get(key),
    after,
  }));
}

function sheetsIn(type: string, message: Json): { game?: Game; sheets: Map<string, Json> } {
  const found = { game: undefined as Game | undefined, sheets: new Map<string, Json>() };
  mapSheets(type, message, (sheet, place, game) => {
    // A scene's actions and results only refer to the sheets of its cast.
    if (/\/(actions|results)\//.test(place)) return sheet;
    const key = sheet.id ? `id ${sheet.id}` : place;
    // Someone who treats or targets themselves is given a second time, perhaps by id alone.
    if (Object.keys(found.sheets.get(key) ?? {}).length <= 1) found.sheets.set(key, sheet);
    found.game = game;
    return sheet;
  });
  return found;
}

/** Lists the fields that differ, as [label, old value, new value]. */
export function differences({ before = {}, after }: SheetChange): [string, string, string][] {
  const [old, now] = [new Map(leaves(before)), new Map(leaves(after))];
  return [...new Set([...now.keys(), ...old.keys()])]
    .filter((label) => (old.get(label) || null) !== (now.get(label) || null))
    .map((label) => [
      label,
      show(old.get(label), now.get(label)),
      show(now.get(label), old.get(label)),
    ]);
}

function leaves(message: Json, prefix = ""): [string, unknown][] {
  return Object.entries(message).flatMap(([key, value]): [string, unknown][] => {
    const label = prefix ? `${prefix} · ${words(key).toLowerCase()}` : words(key);
    if (key === "skills") return Object.entries(value).map(([name, n]) => [`Skill · ${name}`, n]);
    if (key === "name" && value === prefix) return [];
    if (value === "WEAPON_KIND_UNSPECIFIED") return [];
    if (key === "round") return [["In a round", true], ...leaves(value, label)];
    if (typeof value !== "object") return [[label, value]];
    if (!Array.isArray(value)) return leaves(value, label);
    const names = value.map((each) => each.spell?.name ?? each.name ?? each);
    const parts = value.flatMap((each) => (each.name ? leaves(each, each.name) : []));
    return [[label, names.join(", ")], ...parts];
  });
}

/** An absent flag reads as "no", which takes the `other` side of the change to tell. */
function show(value: unknown, other: unknown): string {
  if (typeof (value ?? other) === "boolean") return value ? "yes" : "no";
  return String(value ?? "").replace(/\b(ABILITY|WEAPON_KIND)_/g, "") || "none";
}
