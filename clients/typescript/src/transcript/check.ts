// The verdict on a transcript: the chain, then the commitment and the dice.

import { Chain, demand, Flaw, FORMAT_VERSION, type TranscriptEntry } from "./chain.js";
import { entrySeed, hex, labelledHash, streamFaces, utf8 } from "./hashes.js";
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
  /** How many dice were rolled again from the secret, and matched. */
  diceChecked: number;
}

/** Checks signatures, chain, commitment and dice. `rollwright verify` also checks the rulings. */
export async function checkTranscript(text: string, trust: Trust = {}): Promise<TranscriptReport> {
  if (!globalThis.crypto?.subtle) throw new Error("WebCrypto needs a page on HTTPS or localhost");
  const keys = [trust.key ?? []].flat().map((key) => hexDigits(key, "key"));
  const fingerprint =
    trust.fingerprint === undefined ? "" : hexDigits(trust.fingerprint, "fingerprint");
  const lines = numberedLines(text);
  const chain = new Chain();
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

  let position = 0;
  try {
    for (; position < lines.length; position++) {
      await chain.add(lines[position].line, lines[position].text);
      if (position > 0) continue;
      demand(!keys.length || keys.includes(chain.opening!.publicKey), "another key signed it");
      demand(!fingerprint || fingerprint === entries[0].hash, "it has another fingerprint");
    }
    const last = entries.at(-1)!.body?.content;
    if (last?.case === "closing") {
      const { secret } = last.value;
      position = entries.length - 1;
      const kept = hex(await labelledHash("commitment", secret)) === hex(chain.opening!.commitment);
      demand(
        kept && secret.length === 32,
        "its secret is not the one that the opening committed to",
      );
      let mix = new Uint8Array(32);
      for (position = 0; position < entries.length; position++) {
        const { content, ruling } = entries[position].body ?? {};
        if (content?.case === "contribution")
          mix = await labelledHash("mix", mix, utf8(content.value.text));
        if (!ruling?.dice.length) continue;
        await checkDice(ruling.dice, await entrySeed(secret, mix, position));
        diceChecked += ruling.dice.length;
      }
    }
  } catch (flaw) {
    if (!(flaw instanceof Flaw)) throw flaw;
    entries.length = position;
    const { line } = lines[position];
    const summary = `Entry ${position}, on line ${line}, fails: ${flaw.message}.`;
    return { ...report("failed", summary), failure: { position, line } };
  }

  const gaps = gapsIn(entries, keys);
  if (gaps.length)
    return report("incomplete", `Nothing is wrong so far, but ${gaps.join("; ")}. ${NOT_RULINGS}`);
  return report(
    "verified",
    `The signatures, the chain, the commitment and every die hold. ${NOT_RULINGS}`,
  );
}

async function checkDice(dice: { sides: number; face: number }[], seed: string): Promise<void> {
  const sides = dice.map((die) => die.sides);
  demand(
    sides.every((count) => count > 0),
    "one of its dice has no sides",
  );
  for (const [i, face] of (await streamFaces(seed, 0, sides)).entries()) {
    demand(
      dice[i].face === face,
      `die ${i + 1} shows ${dice[i].face}, but the secret gives ${face}`,
    );
  }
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
