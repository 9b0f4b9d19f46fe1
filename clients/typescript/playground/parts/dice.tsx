// The dice of an answer, each drawn as its solid.

import type { Json } from "../types.js";

const MOST_DRAWN = 48;

// For each number of sides: the outline, and the edges within it.
const D10 = ["M32 3 60 27v12L32 61 4 39V27Z", "M32 3 13 41l19 9 19-9ZM4 39l9 2m38 0 9-2M32 50v11"];
const SOLIDS: Record<number, string[]> = {
  4: ["M32 4 61 54H3Z"],
  6: ["M15 8h34a7 7 0 0 1 7 7v34a7 7 0 0 1-7 7H15a7 7 0 0 1-7-7V15a7 7 0 0 1 7-7Z"],
  8: ["M32 3 57 17.5v29L32 61 7 46.5v-29Z", "M32 3 57 46.5H7Z"],
  10: D10,
  12: ["M32 3l17 6 11 14v18L49 55l-17 6-17-6L4 41V23L15 9Z", "M32 12l19 14-7 22H20l-7-22Z"],
  20: [
    "M32 3 57 17.5v29L32 61 7 46.5v-29Z",
    "M32 11 52 45H12ZM7 17.5 32 11l25 6.5M12 45l20 16 20-16",
  ],
  100: D10,
};
const BALL = ["M6 32a26 26 0 1 0 52 0 26 26 0 1 0-52 0Z"];

export function Dice({ answer }: { answer: Json }) {
  const rolls: Json[] = answer.dice?.rolls ?? [];
  if (!rolls.length) return null;
  // A plain roll also says what each die counts for, and which were dropped.
  const counted = ((answer.pools ?? []) as Json[]).flatMap((pool) => {
    const dropped = new Set(pool.dropped);
    return (pool.values as number[]).map((value, i) => ({ value, dropped: dropped.has(i) }));
  });
  const groups: { purpose: string; dice: Json[] }[] = [];
  for (const [i, die] of rolls.slice(0, MOST_DRAWN).entries()) {
    if (groups.at(-1)?.purpose !== die.purpose) groups.push({ purpose: die.purpose, dice: [] });
    groups.at(-1)!.dice.push({ sides: die.sides, ...(counted[i] ?? { value: die.face }) });
  }
  return (
    <ul key={answer.dice} class="dice" aria-label="Dice">
      {groups.map(({ purpose, dice }) => (
        <li>
          <div>{dice.map(drawDie)}</div>
          <small>{purpose}</small>
        </li>
      ))}
      {rolls.length > MOST_DRAWN && <li>and {rolls.length - MOST_DRAWN} more</li>}
    </ul>
  );
}

function drawDie({ sides, value, dropped }: Json) {
  const [outline, edges] = SOLIDS[sides] ?? BALL;
  const label = `d${sides}: ${value}${dropped ? ", dropped" : ""}`;
  return (
    <svg viewBox="0 0 64 64" role="img" aria-label={label} class={dropped ? "die dropped" : "die"}>
      <title>{label}</title>
      <path d={outline} />
      {edges && <path class="edges" d={edges} />}
      <text x="32" y={sides === 4 ? 38 : 33} font-size={Math.min(22, 56 / `${value}`.length)}>
        {value}
      </text>
    </svg>
  );
}
