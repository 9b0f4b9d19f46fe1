// Steps 2 to 5 of the format: signatures, the chain, and each body against its header.

import type * as audit from "../gen/audit.js";
import { D100ActionSchema, HyperliteActionSchema } from "../gen/scene.js";
import { hex, joined, labelled, labelledHash, unhex } from "./hashes.js";
import { parseBody, parseLine } from "./lines.js";

export const FORMAT_VERSION = 1;

const ACTIONS = { d100: D100ActionSchema, hyperlite: HyperliteActionSchema };
const HIDEABLE = ["roll", "check", "oppose", "cooperate", "test_self", "test_target", "compete"];

export interface TranscriptEntry {
  /** The line of the file, counted from 1. */
  line: number;
  receipt: audit.Receipt;
  header: audit.Header;
  /** Absent if it was withheld. */
  body?: audit.Body;
  /** The entry hash, in hex. The opening's is the session's fingerprint. */
  hash: string;
}

/** A check that does not hold. */
export class Flaw extends Error {
  /** @param position The bad entry, if it is not the one that the chain was about to accept. */
  constructor(
    message: string,
    readonly position?: number,
  ) {
    super(message);
  }
}

function demand(holds: unknown, otherwise: string): asserts holds {
  if (!holds) throw new Flaw(otherwise);
}

/** The entries accepted so far. */
export class Chain {
  readonly entries: TranscriptEntry[] = [];
  opening?: audit.Opening;
  #key?: CryptoKey;

  constructor(private readonly trusted: { keys: string[]; fingerprint?: string }) {}

  /** Accepts the next line, or throws a Flaw. */
  async add(line: number, text: string): Promise<void> {
    const parsed = parseLine(text);
    demand(parsed, "it is not a receipt: UTF-8 JSON with a header, a signature and a body");
    const { receipt, header } = parsed;
    const body = parseBody(receipt);
    const key = (this.#key ??= await this.#open(header, body));
    const [signed, bodyHash, hash] = await Promise.all([
      crypto.subtle.verify(
        "Ed25519",
        key,
        joined(receipt.signature),
        labelled("header", receipt.header),
      ),
      labelledHash("body", receipt.body),
      labelledHash("entry", receipt.signature, receipt.header),
    ]);
    demand(signed, "its signature is not valid");
    this.#checkLink(header);
    demand(!header.hidden || HIDEABLE.includes(header.kind), "its kind cannot be hidden");
    if (receipt.body.length) {
      demand(hex(bodyHash) === hex(header.bodyHash), "its body is not the one that was signed");
      demand(body && this.#holds(body, header.kind), "its body does not hold what its kind says");
    } else {
      demand(header.hidden, "its body is missing, and it is not a hidden entry");
    }
    if (!this.entries.length) {
      const { keys, fingerprint = hex(hash) } = this.trusted;
      demand(!keys.length || keys.includes(this.opening!.publicKey), "another key signed it");
      demand(fingerprint === hex(hash), "it has another fingerprint");
    }
    this.entries.push({ line, receipt, header, body, hash: hex(hash) });
  }

  async #open(header: audit.Header, body?: audit.Body): Promise<CryptoKey> {
    demand(header.kind === "open" && body?.content.case === "opening", "it is not an opening");
    this.opening = body.content.value;
    demand(/^[0-9a-f]{64}$/.test(this.opening.publicKey), "it names no public key");
    const key = unhex(this.opening.publicKey);
    const id = hex((await labelledHash("key-id", key)).slice(0, 8));
    demand(header.keyId === id, "its key id is not that of its key");
    return crypto.subtle.importKey("raw", key, "Ed25519", false, ["verify"]);
  }

  #checkLink(header: audit.Header): void {
    const first = this.entries[0]?.header ?? header;
    const last = this.entries.at(-1);
    demand(header.formatVersion === FORMAT_VERSION, "its format version is wrong");
    demand(header.keyId === first.keyId, "it names another key");
    demand(header.sessionId === first.sessionId, "it belongs to another session");
    demand(last?.header.kind !== "close", "it comes after the close");
    demand(header.position === this.entries.length, `entry ${header.position} is in its place`);
    demand(hex(header.previousHash) === (last?.hash ?? ""), "it does not follow the entry before");
    demand(!last || header.kind !== "open", "it opens the session again");
  }

  #holds({ content, ruling }: audit.Body, kind: string): boolean {
    if (content.case !== "d100" && content.case !== "hyperlite") {
      const kinds = { opening: "open", closing: "close", contribution: "contribution" };
      return !ruling && content.case !== undefined && kind === kinds[content.case];
    }
    const result = ruling?.result.case;
    const { fields } = ACTIONS[content.case];
    // An action that is newer than this client is unknown on both sides, and its dice still count.
    const named = fields.find((field) => field.name === kind)?.localName;
    return (
      content.case === this.opening!.table?.game.case &&
      (result === content.case || result === "refused") &&
      !["open", "close", "contribution"].includes(kind) &&
      named === content.value.kind.case
    );
  }
}
