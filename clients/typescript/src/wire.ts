// Reads single fields of a message whose whole schema is not at hand.

import { BinaryReader } from "@bufbuild/protobuf/wire";

/** Returns what `read` makes of each occurrence of a field. */
export function fieldValues<T>(
  message: Uint8Array,
  number: number,
  read: (reader: BinaryReader) => T,
): T[] {
  const reader = new BinaryReader(message);
  const found = [];
  while (reader.pos < reader.len) {
    const [field, wireType] = reader.tag();
    if (field === number) found.push(read(reader));
    else reader.skip(wireType, field);
  }
  return found;
}
