// Gathers what the playground knows: calls from the protos, rules from the docs, and the scenes.

import { readFileSync } from "node:fs";
import { type DescField, type DescMessage, type DescMethod, ScalarType } from "@bufbuild/protobuf";
import { getComments } from "@bufbuild/protoplugin";
import type { Call, Catalog, Field } from "../playground/types.js";
import { files, packageOf, registry } from "./protos.js";

const GAMES = ["d100", "hyperlite"] as const;

export function buildCatalog(): Catalog {
  const methods = files.flatMap((file) => file.services).flatMap((service) => service.methods);
  const messages = files.flatMap((file) => file.messages);
  const [d100, hyperlite] = GAMES.map((game) => JSON.parse(read(`examples/${game}.json`))[game]);
  return {
    calls: methods.map(describeCall),
    messages: Object.fromEntries(messages.map((m) => [m.typeName, m.fields.map(describeField)])),
    rules: Object.fromEntries(GAMES.flatMap((game) => ruleRows(read(`docs/${game}.md`)))),
    scenes: { d100, hyperlite },
  };
}

function describeCall(method: DescMethod): Call {
  const game = GAMES.find((name) => name === packageOf(method.parent.typeName));
  return {
    path: `${method.parent.typeName}/${method.name}`,
    service: method.parent.name,
    name: method.name,
    comment: commentOn(method),
    input: method.input.typeName,
    output: method.output.typeName,
    game,
    oddsKind: game && oddsKind(game, method.input),
  };
}

/** The comments in GetActionOddsRequest list the actions that have odds. */
function oddsKind(game: string, request: DescMessage): string | undefined {
  const query = registry.getMessage("rollwright.odds.v1.GetActionOddsRequest")!;
  const actions = query.fields.find((field) => field.name === game)!;
  const kind = actions.message!.fields.find((field) => field.message === request)!;
  return commentOn(actions).split(/\W+/).includes(kind.name) ? kind.jsonName : undefined;
}

function describeField(field: DescField): Field {
  const type = field.message?.name ?? field.enum?.name ?? ScalarType[field.scalar!].toLowerCase();
  return {
    name: field.jsonName,
    type: { list: `${type}[]`, map: `{name: ${type}}` }[field.fieldKind as string] ?? type,
    comment: commentOn(field),
    message: field.message?.typeName,
    choices: field.enum?.values.slice(1).map((value) => value.name),
  };
}

function ruleRows(page: string): [string, string][] {
  return [...page.matchAll(/^\| *([DH]\d+) *\| *(.+?) *\|$/gm)].map(([, id, text]) => [id, text]);
}

function commentOn(element: DescMethod | DescField): string {
  return (getComments(element).leading ?? "").replace(/\s+/g, " ").trim();
}

function read(path: string): string {
  return readFileSync(`../../${path}`, "utf8");
}
