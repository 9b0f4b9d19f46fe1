// The distribution of an amount. Pointing, or the arrow keys, read out one bar.

import { useState } from "preact/hooks";
import { percent } from "../text.js";
import type { Json } from "../types.js";

const MOST_BARS = 60;
const MOST_LABELS = 13;

interface Bar {
  from: number;
  to: number;
  probability: number;
  atLeast: number;
  exact?: string;
}

export function Histogram({ amount, rolled }: { amount: Json; rolled?: number }) {
  const bars = barsOf(amount.outcomes);
  const tallest = Math.max(...bars.map((bar) => bar.probability));
  const digits = Math.max(2, `${bars[0].from}`.length, `${bars.at(-1)!.to}`.length);
  const labelEvery = Math.ceil((bars.length * digits) / (2 * MOST_LABELS));
  const [pointed, point] = useState<number>();
  const landed = bars.findIndex((bar) => bar.from <= rolled! && rolled! <= bar.to);
  const chosen = bars[pointed ?? landed];
  const step = (event: KeyboardEvent) => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by) point(Math.max(0, Math.min(bars.length - 1, (pointed ?? landed) + by)));
  };
  const title = amount.label ?? "Total";
  return (
    <figure class="histogram">
      <figcaption>
        {title}
        <small>
          mean {amount.mean.toFixed(2)}, spread {amount.standardDeviation.toFixed(2)}
        </small>
      </figcaption>
      <div
        role="group"
        aria-label={`Chart of ${title.toLowerCase()}. The arrow keys read each bar.`}
        tabindex={0}
        onKeyDown={step}
        onBlur={() => point(undefined)}
        onMouseLeave={() => point(undefined)}
      >
        {bars.map((bar, i) => (
          <div class={bar === chosen ? "chosen" : ""} onPointerEnter={() => point(i)}>
            <i style={{ height: `${(100 * bar.probability) / tallest}%` }} />
            {i % labelEvery === 0 && <small aria-hidden="true">{bar.from}</small>}
          </div>
        ))}
      </div>
      <p class="note" aria-live="polite">
        {chosen && reading(chosen)}
      </p>
    </figure>
  );
}

function reading({ from, to, probability, atLeast, exact }: Bar): string {
  const fraction = exact && exact.length < 16 ? ` (${exact})` : "";
  const range = from === to ? from : `${from} to ${to}`;
  return `${range}: ${percent(probability)}${fraction}, ${from} or more: ${percent(atLeast)}`;
}

/** Spreads outcomes over bars of equal width, leaving out long tails too thin to see. */
function barsOf(outcomes: Json[]): Bar[] {
  const peak = outcomes.reduce((most, each) => Math.max(most, each.probability), 0);
  const least = outcomes.length > MOST_BARS ? peak / 1000 : 0;
  const visible = outcomes.filter((each) => each.probability >= least);
  const [low, high] = [visible[0].total, visible.at(-1)!.total];
  const width = Math.ceil((high - low + 1) / MOST_BARS);
  const bars = Array.from({ length: Math.floor((high - low) / width) + 1 }, (_, i): Bar => {
    const from = low + i * width;
    const atLeast = outcomes.find((each) => each.total >= from)!.atLeast;
    return { from, to: from + width - 1, probability: 0, atLeast };
  });
  for (const { total, probability, exact } of outcomes) {
    const bar = bars[Math.floor((total - low) / width)];
    if (!bar) continue;
    bar.probability += probability;
    if (width === 1) bar.exact = exact;
  }
  return bars;
}
