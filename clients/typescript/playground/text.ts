// Turns names, numbers and JSON into text for people.

import type { Json } from "./types.js";

const LINE = 52;

/** Returns "Marked skills" for "markedSkills", and "First wins" for "FIRST_WINS". */
export function words(name: string): string {
  const spaced = name.replace(/([a-z])([A-Z])/g, "$1 $2").replaceAll("_", " ");
  return spaced.charAt(0).toUpperCase() + spaced.slice(1).toLowerCase();
}

/** Never rounds a chance to 0% or 100%, which are promises. */
export function percent(probability: number): string {
  if (probability > 0 && probability < 0.001) return "<0.1%";
  if (probability < 1 && probability > 0.999) return ">99.9%";
  return `${Number((probability * 100).toFixed(1))}%`;
}

/** Indents JSON, keeping whatever is short on one line. */
export function pretty(value: unknown, indent = "", used = 0): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(([key, each]) => {
    const label = isList ? "" : `${JSON.stringify(key)}: `;
    return label + pretty(each, `${indent}  `, label.length);
  });
  const [open, close] = isList ? "[]" : "{}";
  const line = open + parts.join(", ") + close;
  if (!parts.length || (indent && indent.length + used + line.length <= LINE)) return line;
  return `${open}\n${indent}  ${parts.join(`,\n${indent}  `)}\n${indent}${close}`;
}

/** Returns the JSON object in `text`, if that is what it holds. */
export function parsed(text: string): Json | undefined {
  try {
    const value = JSON.parse(text);
    return value?.constructor === Object ? value : undefined;
  } catch {
    return undefined;
  }
}
