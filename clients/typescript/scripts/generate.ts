// Writes everything generated and committed that `buf generate` does not.

import { writeFileSync } from "node:fs";
import { build, type BuildOptions } from "esbuild";
import { buildCatalog } from "./catalog.js";
import { writeIndexes } from "./indexes.js";

const STATIC = "../../service/rollwright_server/transport/playground/static";

function bundle(entry: string, name: string, credits: string, options?: BuildOptions) {
  return build({
    entryPoints: [entry],
    outfile: `${STATIC}/${name}`,
    banner: { js: `// @generated from clients/typescript/${entry}\n// Includes ${credits}` },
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
await bundle(
  "src/index.ts",
  "rollwright.js",
  "protobuf-es (Buf Technologies, Inc., Apache-2.0; Google Inc., BSD-3-Clause) " +
    "and Connect (The Connect Authors, Apache-2.0).",
);
await bundle("playground/main.tsx", "playground.js", "Preact (Jason Miller, MIT).", {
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
