// The checker, on the stored fixtures, on a live session, and on tampered copies.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { checkTranscript, createClient, transcriptLine } from "../src/node.js";
import { streamFaces } from "../src/transcript/hashes.js";
import { type Draft, forge, FORGER_KEY } from "./support/forgery.js";
import { readJson, setting } from "./support/server.js";

const FIXTURES = "../../tests/audit/fixtures";

// Entries: 0 open, 1 roll, 2 contribution, 3 hidden roll, 4 check, 5 close.
const client = createClient({ url: setting("ROLLWRIGHT_URL") });
const opened = await client.audit.openSession({ game: { case: "d100", value: {} } });
const recorded = await client.call("AuditService/Record", {
  cursor: opened.cursor,
  actions: [
    { d100: { roll: { expression: "20d1000000" } } },
    { contribution: { player: "Ada", text: "樫 🎲" } },
    { d100: { roll: { expression: "3d1000000" } }, hidden: true },
    { d100: { check: { rating: 50 } } },
  ],
});
const closed = await client.audit.closeSession({ cursor: recorded.cursor });
const transcriptOf = (receipt: (entry: any) => object): string[] => [
  transcriptLine(opened.receipt!),
  ...recorded.entries.map((entry: any) => `${JSON.stringify(receipt(entry))}\n`),
  transcriptLine(closed.receipt!),
];
const lines = transcriptOf(({ receipt, withheldBody }) => ({
  ...receipt,
  body: withheldBody || receipt.body,
}));
const whole = lines.join("");
const trust = { key: opened.publicKey, fingerprint: opened.fingerprint };

async function assertFails(text: string, position: number, cause: RegExp, given: object = trust) {
  const report = await checkTranscript(text, given);
  assert.deepEqual(
    [report.verdict, report.failure?.position],
    ["failed", position],
    report.summary,
  );
  assert.match(report.summary, cause);
}

test("the stream gives the published vectors", async () => {
  for (const { seed, index, sides, faces } of readJson("../../docs/dice-vectors.json")) {
    assert.deepEqual(await streamFaces(seed, index, sides), faces);
  }
});

test("every stored transcript verifies", async () => {
  const names = readdirSync(FIXTURES).filter((name) => name.endsWith(".jsonl"));
  assert(names.length >= 2);
  const read = (name: string) => readFileSync(`${FIXTURES}/${name}`, "utf8");
  for (const name of names) {
    const report = await checkTranscript(read(name), { key: read(name.replace(".jsonl", ".key")) });
    assert.equal(report.verdict, "verified", `${name}: ${report.summary}`);
    assert(report.diceChecked > 0);
  }
});

test("a live session verifies, and the report says that rulings were not checked", async () => {
  const report = await checkTranscript(whole, trust);
  assert.deepEqual([report.verdict, report.diceChecked], ["verified", 20 + 3 + 1]);
  assert.match(report.summary, /Rulings are not checked here: `rollwright verify`/);
});

test("a byte order mark, line endings, blank lines and a key as people paste it", async () => {
  for (const ending of ["\r\n", "\r", " \n\n\t"]) {
    const key = [FORGER_KEY, ` ${trust.key.toUpperCase()}\n`];
    const report = await checkTranscript(`\uFEFF${whole.replaceAll("\n", ending)}`, { key });
    assert.equal(report.verdict, "verified");
  }
  await assert.rejects(checkTranscript(whole, { key: "" }), /64 hex digits/);
  await assert.rejects(checkTranscript(whole, { ...trust, fingerprint: "" }), /64 hex digits/);
});

test("a contribution that starts with a byte order mark is mixed in whole", async () => {
  const start = await client.call("AuditService/OpenSession", { d100: {} });
  const { entries, cursor } = await client.call("AuditService/Record", {
    cursor: start.cursor,
    actions: [
      { contribution: { player: "Ada", text: "\uFEFFelm" } },
      { d100: { roll: { expression: "9d100" } } },
    ],
  });
  const end = await client.call("AuditService/CloseSession", { cursor });
  const text = [start, ...entries, end].map((each) => JSON.stringify(each.receipt)).join("\n");
  const report = await checkTranscript(text, { key: trust.key });
  assert.deepEqual([report.verdict, report.diceChecked], ["verified", 9]);
});

test("no close, a withheld body or no key is incomplete", async () => {
  const gaps: [string, object, RegExp][] = [
    [lines.slice(0, -1).join(""), trust, /not closed/],
    [transcriptOf((entry) => entry.receipt).join(""), trust, /1 hidden entry is withheld/],
    [whole, {}, /no key/],
  ];
  for (const [text, given, cause] of gaps) {
    const report = await checkTranscript(text, given);
    assert.equal(report.verdict, "incomplete");
    assert.match(report.summary, cause);
  }
});

test("a newer format is unsupported, whatever else its lines hold", async () => {
  const header = Buffer.from([0x08, 2, 0x10, 7]).toString("base64");
  const report = await checkTranscript(JSON.stringify({ header, proof: [] }), trust);
  assert.equal(report.verdict, "unsupported");
});

describe("without the server's key", () => {
  test("a flipped bit anywhere fails at its entry", async () => {
    for (const [position, line] of lines.entries()) {
      for (const [part, value] of Object.entries<string>(JSON.parse(line))) {
        // Byte 1 of a header is the format version, which has a test of its own.
        for (let at = 0; at < atob(value).length; at += 11) {
          const bytes = Buffer.from(value, "base64");
          bytes[at] ^= 1 << (at % 8);
          const changed = JSON.stringify({ ...JSON.parse(line), [part]: bytes.toString("base64") });
          await assertFails(lines.with(position, `${changed}\n`).join(""), position, /fails/);
        }
      }
    }
  });

  test("a dropped, moved, repeated or torn line fails", async () => {
    const reordered = (...order: number[]) => order.map((i) => lines[i]).join("");
    await assertFails(reordered(1, 2, 3, 4, 5), 0, /not an opening/);
    await assertFails(reordered(0, 1, 2, 4, 5), 3, /entry 4 is in its place/);
    await assertFails(reordered(0, 2, 1, 3, 4, 5), 1, /entry 2 is in its place/);
    await assertFails(reordered(0, 1, 1, 2, 3, 4, 5), 2, /entry 1 is in its place/);
    await assertFails(whole.slice(0, -20), 5, /not a receipt/);
    assert.equal((await checkTranscript("\n", trust)).verdict, "failed");
  });

  test("the body of an open roll cannot be withheld", () =>
    assertFails(transcriptOf(({ receipt }) => ({ ...receipt, body: "" })).join(""), 1, /missing/));

  test("another key or fingerprint fails", async () => {
    await assertFails(
      forge(lines, () => {}),
      0,
      /another key/,
    );
    await assertFails(whole, 0, /another fingerprint/, { ...trust, fingerprint: FORGER_KEY });
  });
});

describe("with the server's key", () => {
  const forger = { key: FORGER_KEY };
  const content = (draft: Draft) => draft.body.content.value as any;
  const cheats: [string, number, RegExp, (drafts: Draft[]) => unknown][] = [
    ["a fudged die", 1, /die 20 shows/, (d) => d[1].body.ruling!.dice[19].face++],
    ["a fudged hidden die", 3, /die 1 shows/, (d) => d[3].body.ruling!.dice[0].face++],
    ["a die with no sides", 4, /no sides/, (d) => (d[4].body.ruling!.dice[0].sides = 0)],
    ["an ignored contribution", 3, /die 1 shows/, (d) => (content(d[2]).text = "other")],
    ["another secret", 5, /committed/, (d) => (content(d[5]).secret = new Uint8Array(32))],
    ["a hidden contribution", 2, /cannot be hidden/, (d) => (d[2].lie = { hidden: true })],
    ["a mislabelled action", 4, /kind says/, (d) => (d[4].lie = { kind: "roll" })],
    ["an action with no ruling", 4, /kind says/, (d) => (d[4].body.ruling = undefined)],
    ["another session", 1, /another session/, (d) => (d[1].lie = { sessionId: "0" })],
    ["another key id", 1, /another key/, (d) => (d[1].lie = { keyId: "0" })],
    ["a false key id", 0, /key id/, (d) => (d[0].lie = { keyId: "0" })],
    ["another format", 1, /format/, (d) => (d[1].lie = { formatVersion: 2 })],
    ["a broken link", 2, /follow/, (d) => (d[2].lie = { previousHash: new Uint8Array(32) })],
    ["a second opening", 1, /again/, (d) => d.splice(1, 0, d[0])],
    ["play after the close", 6, /after the close/, (d) => d.push(d[4])],
  ];

  test("an unaltered copy verifies", async () => {
    assert.equal(
      (
        await checkTranscript(
          forge(lines, () => {}),
          forger,
        )
      ).verdict,
      "verified",
    );
  });

  for (const [name, position, cause, alter] of cheats) {
    test(`${name} fails`, () => assertFails(forge(lines, alter), position, cause, forger));
  }
});
