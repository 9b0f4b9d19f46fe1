// A receipt as a line of text.

import { fromBinary, fromJsonString, toJsonString } from "@bufbuild/protobuf";
import { base64Decode } from "@bufbuild/protobuf/wire";
import * as audit from "../gen/audit.js";
import { fieldValues } from "../wire.js";

/** Returns a receipt as a line of a transcript, with its line ending. */
export function transcriptLine(receipt: audit.Receipt): string {
  return `${toJsonString(audit.ReceiptSchema, receipt)}\n`;
}

/** Returns the lines that are not blank, each with its number in the file. */
export function numberedLines(transcript: string): { line: number; text: string }[] {
  return transcript
    .split(/\r\n?|\n/)
    .map((text, i) => ({ line: i + 1, text: text.trim() })) // Which also drops a byte order mark.
    .filter(({ text }) => text);
}

/** Reads the one thing that every format, however new, will keep in the same place. */
export function formatVersion(text: string): number | undefined {
  try {
    return fieldValues(base64Decode(JSON.parse(text).header), 1, (field) => field.uint32()).at(-1);
  } catch {
    return undefined;
  }
}

export function parseLine(text: string) {
  try {
    const receipt = fromJsonString(audit.ReceiptSchema, text);
    return { receipt, header: fromBinary(audit.HeaderSchema, receipt.header) };
  } catch {
    return undefined;
  }
}

export function parseBody({ body }: audit.Receipt): audit.Body | undefined {
  try {
    return body.length ? fromBinary(audit.BodySchema, body) : undefined;
  } catch {
    return undefined;
  }
}
