// A dishonest server, which alters a transcript and then signs it all properly with its own key.

import { createHash, generateKeyPairSync, sign } from "node:crypto";
import { create, fromBinary, fromJsonString, toBinary } from "@bufbuild/protobuf";
import { audit, transcriptLine } from "../../src/index.js";

export interface Draft {
  header: audit.Header;
  body: audit.Body;
  /** Overrides what the header would rightly say. */
  lie?: Partial<Omit<audit.Header, "$typeName">>;
}

const { publicKey, privateKey } = generateKeyPairSync("ed25519");
const rawKey = Buffer.from(publicKey.export({ format: "jwk" }).x!, "base64url");

export const FORGER_KEY = rawKey.toString("hex");

const labelled = (name: string, ...parts: Uint8Array[]) =>
  Buffer.concat([Buffer.from(`rollwright/audit/v1/${name}\0`), ...parts]);
const hash = (name: string, ...parts: Uint8Array[]) =>
  createHash("sha256")
    .update(labelled(name, ...parts))
    .digest();

export function forge(lines: string[], alter: (drafts: Draft[]) => unknown): string {
  const drafts: Draft[] = lines
    .map((line) => fromJsonString(audit.ReceiptSchema, line))
    .map(({ header, body }) => ({
      header: fromBinary(audit.HeaderSchema, header),
      body: fromBinary(audit.BodySchema, body),
    }));
  (drafts[0].body.content.value as audit.Opening).publicKey = FORGER_KEY;
  alter(drafts);
  const keyId = hash("key-id", rawKey).toString("hex", 0, 8);
  let previousHash: Uint8Array = new Uint8Array();
  const signed = drafts.map((draft, position) => {
    const body = toBinary(audit.BodySchema, draft.body);
    const links = { keyId, position, previousHash, bodyHash: hash("body", body) };
    const header = toBinary(audit.HeaderSchema, { ...draft.header, ...links, ...draft.lie });
    const signature = sign(null, labelled("header", header), privateKey);
    previousHash = hash("entry", signature, header);
    return transcriptLine(create(audit.ReceiptSchema, { header, signature, body }));
  });
  return signed.join("");
}
