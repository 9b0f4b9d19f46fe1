// The protos, with their comments.

import { execFileSync } from "node:child_process";
import { createFileRegistry, fromBinary } from "@bufbuild/protobuf";
import { FileDescriptorSetSchema } from "@bufbuild/protobuf/wkt";

const image = execFileSync("buf", ["build", "../..", "--as-file-descriptor-set", "--output=-"]);

export const registry = createFileRegistry(fromBinary(FileDescriptorSetSchema, image));

export const files = [...registry.files]
  .filter((file) => file.name.startsWith("rollwright/"))
  .sort((a, b) => (a.name < b.name ? -1 : 1));

/** Returns "d100" for "rollwright.d100.v1.Character" and for "rollwright/d100/v1/checks". */
export function packageOf(name: string): string {
  return name.split(/[./]/)[1];
}

export function lowerFirst(name: string): string {
  return name[0].toLowerCase() + name.slice(1);
}
