// Character sheets, each with what has just changed on it.

import { differences, type SheetChange } from "../sheets.js";
import type { Json } from "../types.js";
import { Card } from "./controls.js";

const STATES = ["dead", "injured", "exhausted", "prone", "aiming"];

export function Sheets({ changes }: { changes?: SheetChange[] }) {
  if (!changes?.length) return null;
  return (
    <Card title="Sheets">
      <div class="sheets">{changes.map(drawSheet)}</div>
    </Card>
  );
}

function drawSheet(change: SheetChange) {
  const { before, after } = change;
  const name = after.name || after.id || "Unnamed";
  const rows = before ? differences(change) : [];
  return (
    <article class={rows.length ? "sheet changed" : "sheet"} aria-label={name}>
      <header>
        <h4>{name}</h4>
        {STATES.map((state) => after[state] && <span class="tag">{state}</span>)}
        <small>
          {after.maxHealth ? `${after.health} / ${after.maxHealth}` : `${after.damage} damage`}
        </small>
      </header>
      {after.maxHealth > 0 && healthBar(before ?? after, after)}
      {rows.length ? (
        <dl>
          {rows.map(([label, old, now]) => (
            <div>
              <dt>{label}</dt>
              <dd>
                <del>{old}</del> → <ins>{now}</ins>
              </dd>
            </div>
          ))}
        </dl>
      ) : (
        <p class="note">{before ? "No change" : "New to the cast"}</p>
      )}
    </article>
  );
}

function healthBar(before: Json, after: Json) {
  const width = (health: number) => `${(100 * Math.max(0, health)) / after.maxHealth}%`;
  return (
    <div class="bar health" aria-hidden="true">
      <i class="lost" style={{ width: width(before.health) }} />
      <i style={{ width: width(after.health) }} />
    </div>
  );
}
