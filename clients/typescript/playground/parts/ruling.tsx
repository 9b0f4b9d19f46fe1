// An answer's dice and ruling, and the text of the rules behind it.

import { catalog } from "../catalog.js";
import { words } from "../text.js";
import type { Json } from "../types.js";
import { Card, Prose } from "./controls.js";
import { Dice } from "./dice.js";

const GOOD = /^(Success|Critical|Hit)$/;
const BAD = /^(Failure|Fumble|Miss)$/;

export function Ruling({ answer }: { answer: Json }) {
  const verdict = headline(answer) ?? "";
  const results: Json[] =
    (answer.d100 ?? answer.hyperlite)?.results ??
    answer.entries?.flatMap((entry: Json) => entry.d100 ?? entry.hyperlite ?? []) ??
    [];
  const tone = GOOD.test(verdict) ? "good" : BAD.test(verdict) ? "bad" : "";
  return (
    <>
      <div class="throw">
        {!results.length && <Dice answer={answer} />}
        {verdict && <strong class={`verdict ${tone}`}>{verdict}</strong>}
      </div>
      <p class="summary">{answer.summary}</p>
      {results.length > 0 && (
        <ol class="results" tabindex={0}>
          {results.map((result) => (
            <li>{Object.values(result)[0]?.summary}</li>
          ))}
        </ol>
      )}
    </>
  );
}

function headline(answer: Json): string | undefined {
  if (answer.pools) return `${answer.total}`;
  if (answer.exchanges) return answer.exchanges.some((each: Json) => each.hit) ? "Hit" : "Miss";
  if ("success" in answer) return answer.success ? "Success" : "Failure";
  const outcome = answer.outcome ?? (answer.lead ?? answer).check?.outcome;
  return outcome && words(outcome.replace(/.*OUTCOME_/, ""));
}

export function Rules({ ids }: { ids?: string[] }) {
  if (!ids?.length) return null;
  return (
    <Card title="Rules applied">
      <dl class="rules">
        {ids.map((id) => (
          <>
            <dt>{id}</dt>
            <dd>
              <Prose text={catalog.rules[id] ?? ""} />
            </dd>
          </>
        ))}
      </dl>
    </Card>
  );
}
