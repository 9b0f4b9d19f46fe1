// The format's hashes, and the dice stream.

type Bytes = Uint8Array<ArrayBuffer>;

const utf8 = (text: string) => new TextEncoder().encode(text);

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function unhex(text: string): Bytes {
  return Uint8Array.from(text.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

export function joined(...parts: Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

export function labelled(name: string, ...parts: Uint8Array[]): Bytes {
  return joined(utf8(`rollwright/audit/v1/${name}\0`), ...parts);
}

export function labelledHash(name: string, ...parts: Uint8Array[]): Promise<Bytes> {
  return sha256(labelled(name, ...parts));
}

export async function entrySeed(secret: Uint8Array, mix: Uint8Array, position: number) {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", joined(secret), hmac, false, ["sign"]);
  const seed = await crypto.subtle.sign(hmac, key, labelled("seed", mix, uint32(position)));
  return hex(new Uint8Array(seed));
}

/** Rolls a die of each number of sides, on version 1 of the stream. */
export async function streamFaces(seed: string, index: number, dice: number[]): Promise<number[]> {
  const key = await sha256(utf8(`rollwright/dice/v1\0${seed}`));
  const faces: number[] = [];
  for (let j = 0; faces.length < dice.length; j++) {
    const block = new DataView((await sha256(joined(key, uint32(index), uint32(j)))).buffer);
    for (let at = 0; at < block.byteLength && faces.length < dice.length; at += 4) {
      const [word, sides] = [block.getUint32(at), dice[faces.length]];
      if (word < 2 ** 32 - (2 ** 32 % sides)) faces.push((word % sides) + 1);
    }
  }
  return faces;
}

async function sha256(data: Bytes): Promise<Bytes> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", data));
}

function uint32(value: number): Bytes {
  return Uint8Array.of(value >>> 24, value >>> 16, value >>> 8, value);
}
