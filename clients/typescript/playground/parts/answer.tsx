// Everything that came of one call.

import type { RollwrightError } from "rollwright";
import type { Progress } from "../hooks.js";
import type { SheetChange } from "../sheets.js";
import type { Call, Json } from "../types.js";
import { Card, Problem } from "./controls.js";
import { JsonViewer } from "./editor.js";
import { Odds } from "./odds.js";
import { Rules, Ruling } from "./ruling.js";
import { Sheets } from "./sheets.js";

export interface Outcome {
  sent: string;
  answer: Json;
  changes: SheetChange[];
}

interface AnswerProps {
  call: Call;
  outcome: Progress<Outcome>;
  onReplay: (outcome: Outcome) => void;
}

export function Answer(props: AnswerProps) {
  const { value, error, busy } = props.outcome;
  const answer = value?.answer;
  const refusal = (error as RollwrightError | undefined) ?? answer?.refusal;
  const replay = answer?.dice?.seed && answer.dice.rolls.length > 0 && (
    <>
      <small class="seed-used" title={answer.dice.seed}>
        seed {answer.dice.seed}
      </small>
      <button class="quiet" onClick={() => props.onReplay(value!)}>
        Replay
      </button>
    </>
  );
  return (
    <div class="stack">
      <Card title="Answer" busy={busy} aside={replay}>
        <div aria-live="polite">
          {answer &&
            (props.call.service === "OddsService" ? (
              <Odds odds={answer} />
            ) : (
              <Ruling answer={answer} />
            ))}
          {refusal && <Problem of={refusal} />}
        </div>
        {answer && <JsonViewer title="The answer as JSON" value={answer} open={!answer.summary} />}
        {!answer && !error && !busy && <p class="note">Send the request to see the answer.</p>}
      </Card>
      <Sheets changes={value?.changes} />
      <Rules ids={refusal?.rule ? [refusal.rule] : answer?.rules} />
    </div>
  );
}
