// One call: edit its request, send it, and read the answer.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { catalog, findCall } from "../catalog.js";
import { startingExample } from "../examples.js";
import { useWork } from "../hooks.js";
import { Answer, type Outcome } from "../parts/answer.js";
import { Card, Problem, Prose, TextField, useCopy } from "../parts/controls.js";
import { Editor } from "../parts/editor.js";
import { Fields } from "../parts/fields.js";
import { OddsCard } from "../parts/odds.js";
import { Picker } from "../parts/picker.js";
import { asCurl, post } from "../server.js";
import { sheetChanges } from "../sheets.js";
import { parsed, pretty, words } from "../text.js";
import type { Call, Json, ViewProps } from "../types.js";

// Edits outlast a visit to another call.
const drafts = new Map<Call, string>();

export function CallsView({ route, attempt }: ViewProps) {
  const call = findCall(route.join("/")) ?? findCall("CombatService/Attack")!;
  return (
    <div class="layout">
      <Picker current={call} />
      <Workbench key={call.path} call={call} attempt={attempt} />
    </div>
  );
}

const audited = (call: Call) => call.service === "AuditService";

async function send(call: Call, sent: string): Promise<Outcome> {
  const answer = await post(call, sent);
  const changes = audited(call) ? [] : await sheetChanges(call, parsed(sent) ?? {}, answer);
  return { sent, answer, changes };
}

function Workbench({ call, attempt }: { call: Call; attempt: number }) {
  const [text, setText] = useState(drafts.get(call) ?? "");
  const [sent, setSent] = useState<{ text: string }>();
  const [resets, setResets] = useState(0);
  const request = useMemo(() => parsed(text), [text]);
  const [copy, copied] = useCopy(asCurl(call, text));

  const start = useWork(
    async () => drafts.get(call) ?? pretty(await startingExample(call)),
    [resets, attempt],
  );
  useLayoutEffect(() => {
    if (start.busy || start.value === undefined) return;
    setText(start.value);
    // Only an audited session leaves a trace, so any other call can be made unasked.
    if (!audited(call)) setSent({ text: start.value });
  }, [start.busy]);
  const outcome = useWork(() => sent && send(call, sent.text), [sent]);

  const edit = (to: string) => {
    drafts.set(call, to);
    setText(to);
    return to;
  };
  // A different request from a used cursor would fork the session, so move it on.
  const cursor = outcome.value?.answer.cursor;
  useLayoutEffect(() => {
    if (cursor && request?.cursor) edit(pretty({ ...request, cursor }));
  }, [cursor]);
  const withDice = (from: Json, dice?: Json) => {
    const { dice: _, ...rest } = from;
    return edit(pretty(dice ? { ...rest, dice } : rest));
  };
  const setSeed = (seed: string) => {
    const { faces: _, ...dice } = request!.dice ?? {};
    withDice(request!, seed ? { ...dice, seed } : undefined);
  };
  const replay = ({ sent, answer: { dice } }: Outcome) => {
    setSent({ text: withDice(parsed(sent)!, { seed: dice.seed, index: dice.index }) });
  };
  const reset = () => {
    drafts.delete(call);
    setResets(resets + 1);
  };
  const submit = (event: Event) => {
    event.preventDefault();
    setSent({ text });
  };

  const takesDice = catalog.messages[call.input].some((field) => field.name === "dice");
  const rolled = outcome.value?.sent === text ? outcome.value.answer.total : undefined;
  return (
    <main tabindex={-1} class="columns">
      <header class="title">
        <h2>{words(call.name)}</h2>
        <p>
          <Prose text={call.comment} />
        </p>
        <code>{call.path}</code>
      </header>
      <div class="stack">
        <Card
          title="Request"
          busy={start.busy}
          aside={
            <>
              <button class="quiet" onClick={reset}>
                Reset
              </button>
              <button class="quiet" onClick={copy}>
                Copy as curl
              </button>
            </>
          }
        >
          {copied}
          <form onSubmit={submit}>
            <Editor text={text} onText={edit} />
            <div class="row">
              {takesDice && (
                <TextField
                  label="Seed"
                  value={request?.dice?.seed}
                  hint="fresh each time"
                  onText={request && setSeed}
                />
              )}
              <button class="primary">
                Send <kbd aria-hidden="true">Ctrl ↵</kbd>
              </button>
            </div>
          </form>
          {start.error && <Problem of={start.error} />}
          <Fields title="Every field of this request" message={call.input} />
        </Card>
        <OddsCard
          call={call}
          request={start.busy ? undefined : request}
          rolled={rolled}
          attempt={attempt}
        />
      </div>
      <Answer call={call} outcome={outcome} onReplay={replay} />
    </main>
  );
}
