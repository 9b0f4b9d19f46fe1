// Odds: named chances as bars, and amounts as histograms.

import { TYPING_PAUSE_MS, useWork } from "../hooks.js";
import { hasOdds, oddsOf } from "../odds.js";
import { percent } from "../text.js";
import type { Call, Json } from "../types.js";
import { Card } from "./controls.js";
import { Histogram } from "./histogram.js";

/** The odds of a request, kept up to date as it changes. `rolled` marks a total on the chart. */
export function OddsCard(props: { call?: Call; request?: Json; rolled?: number; attempt: number }) {
  const { call, request } = props;
  const wanted = call && hasOdds(call);
  const odds = useWork(
    () => (wanted && request ? oddsOf(call, request) : undefined),
    [call, request, props.attempt],
    TYPING_PAUSE_MS,
  );
  if (!wanted) return null;
  const excuse = odds.error?.message ?? (request ? "" : "Odds appear once the request is JSON.");
  return (
    <Card title="Exact odds" busy={odds.busy} aside={<small>before the roll</small>}>
      {odds.value ? <Odds odds={odds.value} rolled={props.rolled} /> : <p class="note">{excuse}</p>}
    </Card>
  );
}

/** Draws the answer of either call of OddsService. */
export function Odds({ odds, rolled }: { odds: Json; rolled?: number }) {
  const overall = Object.values<Json>(odds.chances ?? {});
  const characters: Json[] = odds.characters ?? [];
  // With one target, the chance to hit them is the chance to hit.
  const isNews = (chance: Json) =>
    characters.length > 1 || !overall.some((said) => said.label === chance.label);
  return (
    <div class="odds">
      {odds.outcomes?.length > 0 && <Histogram amount={odds} rolled={rolled} />}
      <Chances chances={[...overall, odds.refused, odds.unresolved].filter(Boolean)} />
      {characters.map((character) => (
        <section>
          <h4>{character.name || character.characterId}</h4>
          <Chances chances={Object.values<Json>(character.chances ?? {}).filter(isNews)} />
          {[character.damage, character.healing].map((each) => {
            return each?.outcomes.length > 0 && <Histogram amount={each} />;
          })}
        </section>
      ))}
    </div>
  );
}

function Chances({ chances }: { chances: Json[] }) {
  if (!chances.length) return null;
  return (
    <dl class="chances">
      {chances.map(({ label, probability, exact }) => (
        <div title={exact} class={probability ? "" : "never"}>
          <dt>{label}</dt>
          <dd class="bar" aria-hidden="true">
            <i style={{ width: `${100 * probability}%` }} />
          </dd>
          <dd>{percent(probability)}</dd>
        </div>
      ))}
    </dl>
  );
}
