// Writes everything generated and committed that `buf generate` does not.

import { readFileSync, writeFileSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";
import { buildCatalog } from "./catalog.js";
import { writeIndexes } from "./indexes.js";

const STATIC = "../../service/rollwright_server/transport/playground/static";

/** Reads a library's licence file, or the comment at the top of one of its scripts. */
function notice(path: string): string {
  const text = readFileSync(`node_modules/${path}`, "utf8");
  const terms = path.endsWith(".js") ? text.match(/^(\/\/.*\n)+/)![0] : text;
  return `${path.replace(/\/(dist.*|LICENSE)/, "")}:\n${terms.replace(/^\/\/ ?/gm, "")}`;
}

function bundle(entry: string, name: string, notices: string[], options?: BuildOptions) {
  return build({
    entryPoints: [entry],
    outfile: `${STATIC}/${name}`,
    banner: { js: `// @generated from clients/typescript/${entry}` },
    footer: { js: `/*! Includes code under these terms.\n\n${notices.map(notice).join("\n")}*/` },
    bundle: true,
    format: "esm",
    target: "es2022",
    minify: true,
    lineLimit: 500,
    ...options,
  });
}

writeIndexes();
writeFileSync(`${STATIC}/catalog.json`, JSON.stringify(buildCatalog(), null, 1) + "\n");
await bundle("src/index.ts", "rollwright.js", [
  "@bufbuild/protobuf/dist/esm/create.js",
  "@bufbuild/protobuf/dist/esm/wire/varint.js",
  "@connectrpc/connect/dist/esm/code.js",
]);
await bundle("playground/main.tsx", "playground.js", ["preact/LICENSE"], {
  alias: { rollwright: "./rollwright.js" },
  external: ["./rollwright.js"],
});
await build({
  entryPoints: ["playground/styles/index.css"],
  outfile: `${STATIC}/playground.css`,
  banner: { css: "/* @generated from clients/typescript/playground/styles/ */" },
  bundle: true,
  minify: true,
  lineLimit: 500,
});
