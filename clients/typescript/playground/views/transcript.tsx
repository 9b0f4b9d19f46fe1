// Checks a transcript in the browser. It is never sent anywhere.

import { useState } from "preact/hooks";
import { checkTranscript, type TranscriptEntry, type TranscriptReport } from "rollwright";
import { TYPING_PAUSE_MS, useWork } from "../hooks.js";
import { Card, Problem, Prose, TextField } from "../parts/controls.js";
import { ask } from "../server.js";
import { playSampleSession } from "../sessions.js";
import { words } from "../text.js";
import type { Json, ViewProps } from "../types.js";

const MOST_ROWS = 300;
const MOST_DICE = 12;
const TONES = { verified: "good", failed: "bad", incomplete: "", unsupported: "" };

export function TranscriptView({ attempt }: ViewProps) {
  const [source, setSource] = useState<{ name: string; text: Promise<string> }>();
  const [key, setKey] = useState("");
  const [fingerprint, setFingerprint] = useState("");
  const [dragging, setDragging] = useState(false);
  const ring = useWork(() => ask("AuditService/GetKeys", {}), [attempt]);
  const check = useWork(
    () =>
      source?.text.then((text) =>
        checkTranscript(text, {
          key: key.trim() || ring.value?.keys.map((each: Json) => each.publicKey),
          fingerprint: fingerprint.trim() || undefined,
        }),
      ),
    [source, key, fingerprint, ring.value],
    TYPING_PAUSE_MS,
  );
  const busy = check.busy || ring.busy;
  // A verdict must never stand beside a file or a key that it is not about.
  const { value: report, error } = busy ? ({} as typeof check) : check;
  const open = (file?: File) => file && setSource({ name: file.name, text: file.text() });
  const choose = ({ currentTarget: input }: { currentTarget: HTMLInputElement }) => {
    open(input.files?.[0]);
    input.value = ""; // Or the same file, once edited, could not be chosen again.
  };
  const drag = (event: DragEvent) => {
    event.preventDefault();
    setDragging(event.type === "dragover");
    if (event.type === "drop") open(event.dataTransfer?.files[0]);
  };
  const sample = () => setSource({ name: "a sample session", text: playSampleSession() });
  return (
    <main tabindex={-1} class="columns alone" onDragOver={drag} onDragLeave={drag} onDrop={drag}>
      <header class="title">
        <h2>Check a transcript</h2>
        <p>Your browser checks its signatures, chain, commitment and dice. Nothing is uploaded.</p>
      </header>
      <div class="stack">
        <Card
          title="Transcript"
          aside={
            <button class="quiet" onClick={sample}>
              Play a sample session
            </button>
          }
        >
          <label class={dragging ? "drop dragging" : "drop"}>
            <b>Drop a transcript here</b> or choose a file
            <input type="file" onChange={choose} />
          </label>
          <TextField
            label="Public key"
            value={key}
            hint={ring.value ? "this server’s keys" : "64 hex digits"}
            onText={setKey}
          />
          <TextField
            label="Fingerprint"
            value={fingerprint}
            hint="optional"
            onText={setFingerprint}
          />
          <p class="note">
            Take both from somewhere other than the transcript. The fingerprint is the one that the
            host showed before play; without it, the host could have picked this session from
            several.
          </p>
        </Card>
      </div>
      <div class="stack">
        <Card title="Verdict" busy={busy} aside={<small>{source?.name}</small>}>
          <div aria-live="polite">
            {error && <Problem of={error} />}
            {report && <Verdict report={report} />}
            {!report && !error && (
              <p class="note">{source ? "Checking…" : "Nothing has been checked yet."}</p>
            )}
          </div>
        </Card>
        {report && <Entries entries={report.entries} />}
      </div>
    </main>
  );
}

function Verdict({ report }: { report: TranscriptReport }) {
  const { verdict, summary, entries, diceChecked } = report;
  return (
    <>
      <strong class={`verdict ${TONES[verdict]}`}>
        {verdict === "verified" ? "Dice verified" : words(verdict)}
      </strong>
      <p class="summary">
        <Prose text={summary} />
      </p>
      {entries.length > 0 && (
        <p class="note">
          Entries: {entries.length}. Dice checked: {diceChecked}. Fingerprint:{" "}
          <code>{entries[0].hash}</code>
        </p>
      )}
    </>
  );
}

function Entries({ entries }: { entries: TranscriptEntry[] }) {
  if (!entries.length) return null;
  return (
    <Card title="Entries">
      <ol class="results" start={0} tabindex={0}>
        {entries.slice(0, MOST_ROWS).map((entry) => (
          <li>
            {words(entry.header.kind)} {entry.header.hidden && <span class="tag">hidden</span>}{" "}
            <small>{detail(entry)}</small>
          </li>
        ))}
      </ol>
      {entries.length > MOST_ROWS && <p class="note">and {entries.length - MOST_ROWS} more</p>}
    </Card>
  );
}

function detail({ body }: TranscriptEntry): string {
  if (!body) return "withheld";
  const { content, ruling } = body;
  if (content.case === "contribution") return `${content.value.player}: ${content.value.text}`;
  const dice = ruling?.dice ?? [];
  const shown = dice.slice(0, MOST_DICE).map((die) => `d${die.sides} = ${die.face}`);
  return shown.join(", ") + (dice.length > MOST_DICE ? ", …" : "");
}
