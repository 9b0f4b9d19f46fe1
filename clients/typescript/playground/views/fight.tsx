// An example scene, one action at a time.

import { useEffect, useRef, useState } from "preact/hooks";
import { GAME_NAMES } from "../catalog.js";
import { playFight, type Step } from "../fight.js";
import { TYPING_PAUSE_MS, useWork } from "../hooks.js";
import { Card, Problem, Prose, Tabs, TextField } from "../parts/controls.js";
import { JsonViewer } from "../parts/editor.js";
import { OddsCard } from "../parts/odds.js";
import { Rules, Ruling } from "../parts/ruling.js";
import { Sheets } from "../parts/sheets.js";
import { words } from "../text.js";
import type { Game, ViewProps } from "../types.js";

const LINKS = { [GAME_NAMES.d100]: "#/fight/d100", [GAME_NAMES.hyperlite]: "#/fight/hyperlite" };

export function FightView({ route, attempt }: ViewProps) {
  const game: Game = route[0] === "hyperlite" ? "hyperlite" : "d100";
  const [seed, setSeed] = useState("oak");
  const [position, setPosition] = useState(0);
  useEffect(() => setPosition(0), [game]);
  const fight = useWork(() => playFight(game, seed), [game, seed, attempt], TYPING_PAUSE_MS);
  const steps = fight.value ?? [];
  const go = (to: number) => setPosition(Math.max(0, Math.min(steps.length - 1, to)));
  const reroll = () => setSeed(crypto.getRandomValues(new Uint32Array(1))[0].toString(36));
  return (
    <div class="layout">
      <aside class="picker">
        <Tabs label="Games" links={LINKS} current={`#/fight/${game}`} />
        <div class="row">
          <TextField label="Seed" value={seed} onText={setSeed} />
          <button onClick={reroll}>New</button>
        </div>
        <Timeline steps={steps} position={position} onPick={go} />
      </aside>
      <main tabindex={-1} class="columns" aria-busy={fight.busy}>
        {fight.error && <Problem of={fight.error} />}
        {steps[position] && (
          <>
            <header class="title">
              <h2>{words(steps[position].kind)}</h2>
              <p>
                <Prose text={steps[position].call?.comment ?? ""} />
              </p>
              <div class="row">
                <small>
                  Step {position + 1} of {steps.length}
                </small>
                <button aria-disabled={position === 0} onClick={() => go(position - 1)}>
                  Back
                </button>
                <button
                  class="primary"
                  aria-disabled={position === steps.length - 1}
                  onClick={() => go(position + 1)}
                >
                  Next
                </button>
              </div>
            </header>
            <StepDetail step={steps[position]} attempt={attempt} />
          </>
        )}
      </main>
    </div>
  );
}

function Timeline(props: { steps: Step[]; position: number; onPick: (to: number) => void }) {
  const list = useRef<HTMLElement>(null);
  const current = () => list.current!.querySelector<HTMLElement>("[aria-current=true]");
  useEffect(() => {
    if (list.current!.contains(document.activeElement)) current()?.focus();
    else current()?.scrollIntoView({ block: "nearest" });
  }, [props.position]);
  const step = (event: KeyboardEvent) => {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    props.onPick(props.position + by);
  };
  return (
    <nav ref={list} class="list timeline" aria-label="Steps" onKeyDown={step}>
      {props.steps.map(({ kind, names }, i) => (
        <button
          aria-current={i === props.position}
          tabindex={i === props.position ? 0 : -1}
          onClick={() => props.onPick(i)}
        >
          {words(kind)} <small>{names.length < 3 && names.join(", ")}</small>
        </button>
      ))}
    </nav>
  );
}

function StepDetail({ step, attempt }: { step: Step; attempt: number }) {
  const { result, refusal } = step;
  const changes = step.after.map((after) => ({
    before: step.before.find((sheet) => sheet.id === after.id),
    after,
  }));
  return (
    <>
      <div class="stack">
        <Card title="Answer">
          <div aria-live="polite">
            {result && <Ruling answer={result} />}
            {refusal && <Problem of={refusal} />}
          </div>
          {refusal && <p class="note">A refused action changes nothing, so the fight goes on.</p>}
          <JsonViewer title="The answer as JSON" value={result ?? refusal} />
        </Card>
        <Sheets changes={changes} />
      </div>
      <div class="stack">
        {result && (
          <OddsCard key={step} call={step.call} request={step.request} attempt={attempt} />
        )}
        <Rules ids={refusal?.rule ? [refusal.rule] : result?.rules} />
      </div>
    </>
  );
}
