// The verdict on a transcript: the chain, then the commitment and the dice.

import { Chain, Flaw, FORMAT_VERSION, type TranscriptEntry } from "./chain.js";
import { checkDice } from "./dice.js";
import { formatVersion, numberedLines } from "./lines.js";

const NOT_RULINGS = "Rulings are not checked here: `rollwright verify` does that.";

/** What you know from somewhere other than the transcript, each as 64 hex digits. */
export interface Trust {
  /** The server's public key, or several. Without one, the best verdict is "incomplete". */
  key?: string | string[];
  /** The fingerprint that the host showed before play. */
  fingerprint?: string;
}

export interface TranscriptReport {
  /** "verified" covers signatures, chain, commitment and dice, and never the rulings. */
  verdict: "verified" | "failed" | "incomplete" | "unsupported";
  /** The verdict and its cause, for people. */
  summary: string;
  /** The first bad entry, if the verdict is "failed" and there is one to name. */
  failure?: { position: number; line: number };
  /** The entries before any failure. */
  entries: TranscriptEntry[];
  /** How many dice were rolled again from the secret, if they all matched. */
  diceChecked: number;
}

/** Checks signatures, chain, commitment and dice. `rollwright verify` also checks the rulings. */
export async function checkTranscript(text: string, trust: Trust = {}): Promise<TranscriptReport> {
  if (!globalThis.crypto?.subtle) throw new Error("WebCrypto needs a page on HTTPS or localhost");
  const keys = [trust.key ?? []].flat().map((key) => hexDigits(key, "key"));
  const fingerprint =
    trust.fingerprint === undefined ? undefined : hexDigits(trust.fingerprint, "fingerprint");
  const lines = numberedLines(text);
  const chain = new Chain({ keys, fingerprint });
  const { entries } = chain;
  let diceChecked = 0;
  const report = (verdict: TranscriptReport["verdict"], summary: string) => {
    return { verdict, summary, entries, diceChecked };
  };

  if (!lines.length) return report("failed", "The transcript is empty.");
  const version = formatVersion(lines[0].text) ?? 0;
  if (version > FORMAT_VERSION) {
    return report(
      "unsupported",
      `The transcript has format ${version}, which needs a newer checker.`,
    );
  }

  try {
    for (const { line, text } of lines) await chain.add(line, text);
    const last = entries.at(-1)!.body?.content;
    if (last?.case === "closing") diceChecked = await checkDice(chain, last.value);
  } catch (flaw) {
    if (!(flaw instanceof Flaw)) throw flaw;
    const position = flaw.position ?? entries.length;
    const { line } = lines[position];
    entries.length = position;
    const summary = `Entry ${position}, on line ${line}, fails: ${flaw.message}.`;
    return { ...report("failed", summary), failure: { position, line } };
  }

  const gaps = gapsIn(entries, keys).join("; ");
  return gaps
    ? report("incomplete", `Nothing is wrong so far, but ${gaps}. ${NOT_RULINGS}`)
    : report("verified", `Signatures, chain, commitment and every die hold. ${NOT_RULINGS}`);
}

function gapsIn(entries: TranscriptEntry[], keys: string[]): string[] {
  const withheld = entries.filter((entry) => !entry.body).length;
  return [
    entries.at(-1)!.header.kind !== "close" &&
      "the session is not closed, so no die can be checked",
    withheld && `${withheld} hidden ${withheld > 1 ? "entries are" : "entry is"} withheld`,
    !keys.length && "no key was given, so anyone could have signed it",
  ].filter((gap) => typeof gap === "string");
}

function hexDigits(value: string, what: string): string {
  const digits = value.replace(/\s/g, "").toLowerCase();
  if (!/^[0-9a-f]{64}$/.test(digits)) throw new TypeError(`a ${what} is 64 hex digits`);
  return digits;
}
