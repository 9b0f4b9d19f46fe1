// The server that the tests are given, and servers of their own for other settings.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";

export function setting(name: "ROLLWRIGHT_URL" | "ROLLWRIGHT_CASES"): string {
  return process.env[name] || assert.fail(`${name} is not set; run \`make test-clients\``);
}

export function readJson(path: string): any {
  return JSON.parse(readFileSync(path, "utf8"));
}

/** Returns a new folder, which goes when the tests end. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "rollwright-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs `use` with the HTTP address of a new server. */
export async function withServer(options: string[], use: (url: string) => Promise<void>) {
  const env = Object.entries(process.env).filter(([name]) => !name.startsWith("ROLLWRIGHT_"));
  const fixed = ["--grpc-port=0", "--http-port=0", `--state-dir=${scratchFolder()}/state`];
  const server = spawn("rollwright", ["serve", ...fixed, ...options], {
    env: Object.fromEntries(env),
  });
  const exited = once(server, "close");
  try {
    const url = await new Promise<string>((resolve, reject) => {
      const log: string[] = [];
      for (const input of [server.stdout, server.stderr]) {
        createInterface({ input }).on("line", (line) => {
          log.push(line);
          if (line.includes('"serving"')) resolve(JSON.parse(line).http);
        });
      }
      exited.then(() => reject(new Error(`the server exited:\n${log.join("\n")}`)), reject);
    });
    await use(url);
  } finally {
    server.kill("SIGKILL");
    await exited;
  }
}

/** Returns the address of a plain HTTP server, which lasts as long as the test. */
export async function mockServer(t: TestContext, answer: RequestListener): Promise<string> {
  const server = createServer(answer).listen(0, "127.0.0.1");
  t.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
