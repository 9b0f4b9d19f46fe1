// The playground in real Chromium, as the server hands it out.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { after, test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import type { Catalog } from "../playground/types.js";
import { createClient, services } from "../src/node.js";
import { launchBrowser } from "./support/browser.js";
import { readJson, scratchFolder, setting, withServer } from "./support/server.js";

const URL = setting("ROLLWRIGHT_URL");
const FIXTURES = "../../tests/audit/fixtures";
const client = createClient({ url: URL });
const catalog: Catalog = await (await fetch(`${URL}/catalog.json`)).json();
const browser = await launchBrowser();
after(() => browser.close());

const attack = {
  attacker: { name: "Kai", skills: { Sword: 70 } },
  defender: { name: "Rex", armor: 2, skills: { Dodge: 50 } },
  weapon: { skill: "Sword", damage: "1d8+1" },
  dice: { faces: [68, 43, 5] },
};

/** Opens a view. The test fails on a script error, a policy violation or a call to elsewhere. */
async function visit(t: TestContext, view: string, { url = URL, width = 1400 } = {}) {
  const page = await browser.newPage({
    viewport: { width, height: 900 },
    permissions: ["clipboard-read", "clipboard-write"],
  });
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => /status of 40[01]/.test(line.text()) || faults.push(line.text()));
  page.on("request", (sent) => sent.url().startsWith(url) || faults.push(sent.url()));
  t.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(`${url}/#/${view}`);
  await settled(page);
  return page;
}

async function settled(page: Page): Promise<void> {
  await page.waitForSelector("main:not(:has([aria-busy=true]), [aria-busy=true])");
}

const card = (page: Page, name: string) => page.getByRole("region", { name, exact: true });
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const editor = (page: Page) => page.getByLabel("Request JSON");

async function textOf(page: Page, name: string): Promise<string> {
  await settled(page);
  return (await card(page, name).innerText()).replace(/\s+/g, " ");
}

async function send(page: Page, request: object | string): Promise<void> {
  await editor(page).fill(typeof request === "string" ? request : JSON.stringify(request));
  await button(page, "Send").click();
  await settled(page);
}

test("every call of the protos has an example that works, and odds if it has any", async (t) => {
  const page = await visit(t, "calls", { width: 360 });
  for (const { parent, name } of Object.values(services).flatMap((service) => service.methods)) {
    await t.test(`${parent.name}/${name}`, async () => {
      const path = `${parent.typeName}/${name}`;
      await page.goto(`${URL}/#/calls/${parent.name}/${name}`);
      await page.getByText(path).waitFor({ state: "attached" });
      await settled(page);
      if (parent === services.audit) await button(page, "Send").click();
      assert.match(await textOf(page, "Answer"), /The answer as JSON/);
      assert.deepEqual(await page.getByRole("alert").allInnerTexts(), []);
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);

      const { game } = catalog.calls.find((call) => call.path === path)!;
      const action = {
        [name[0].toLowerCase() + name.slice(1)]: JSON.parse(await editor(page).inputValue()),
      };
      const hasOdds = game
        ? await client.call("OddsService/GetActionOdds", { [game]: action }).then(
            () => true,
            () => false,
          )
        : name === "Roll";
      assert.equal((await card(page, "Exact odds").locator("i").count()) > 0, hasOdds);
    });
  }
});

test("every rule has its text", () => {
  const ids = (game: string, count: number) =>
    Array.from({ length: count }, (_, i) => game + (i + 1));
  assert.deepEqual(
    new Set(Object.keys(catalog.rules)),
    new Set([...ids("D", 46), ...ids("H", 18)]),
  );
});

test("an attack shows its dice, ruling, rules and only what changed on the sheets", async (t) => {
  const page = await visit(t, "calls/CombatService/Attack");
  await send(page, attack);
  const dice = await card(page, "Answer").locator("svg title").allTextContents();
  assert.deepEqual(dice, ["d100: 68", "d100: 43", "d8: 5"]);
  assert.match(await textOf(page, "Answer"), / Hit /);
  const changes = (name: string) =>
    page.getByRole("article", { name }).locator("dl div").allTextContents();
  assert.deepEqual(await changes("Rex"), ["Health10 → 6", "Marked skillsnone → Dodge"]);
  assert.deepEqual(await changes("Kai"), ["Marked skillsnone → Sword"]);
  const letters = (text: string) => text.replace(/\W/g, "");
  assert(letters(await textOf(page, "Rules applied")).includes(letters(`D22${catalog.rules.D22}`)));
});

test("odds follow the request as it is typed, and the chart reads out by keyboard", async (t) => {
  const page = await visit(t, "calls/DiceService/Roll");
  await send(page, { expression: "2d6", dice: { faces: [3, 4] } });
  assert.match(
    await textOf(page, "Exact odds"),
    /mean 7\.00.* 7: 16\.7% \(1\/6\), 7 or more: 58\.3%/,
  );
  await page.getByRole("group", { name: "Chart" }).press("ArrowRight");
  assert.match(await textOf(page, "Exact odds"), / 8: 13\.9% \(5\/36\)/);
  await editor(page).fill('{"expression": "100d20"}');
  assert.match(await textOf(page, "Exact odds"), /mean 1050\.00/);
});

test("a mistake gets the server's own words", async (t) => {
  const page = await visit(t, "calls/CombatService/Aim");
  await send(page, '{"character": {"helth": 3}}');
  assert.match(await textOf(page, "Answer"), /Invalid argument.*helth/);
  await send(page, '{"character": ');
  assert.match(await textOf(page, "Answer"), /Invalid argument.*JSON/);
  await send(page, { character: { health: 0 } });
  assert.match(await textOf(page, "Rules applied"), /D12/);
});

test("a character named with HTML stays text, and curl gets the same answer", async (t) => {
  const name = `<img src=x onerror=alert(1)><b>'$(id)'</b>`;
  const page = await visit(t, "calls/CombatService/Attack");
  await send(page, { ...attack, defender: { ...attack.defender, name } });
  for (const each of ["Answer", "Sheets", "Exact odds"]) {
    assert((await textOf(page, each)).includes(name), each);
  }
  assert.equal(await page.locator("main img").count(), 0);

  await button(page, "Copy as curl").click();
  await page.getByText("Copied").waitFor();
  const curl = await page.evaluate(() => navigator.clipboard.readText());
  const { defender } = JSON.parse(execSync(curl, { encoding: "utf8", stdio: "pipe" }));
  assert.deepEqual([defender.name, defender.health], [name, 6]);
});

test("the browser refuses to parse any text as markup", async () => {
  const page = await browser.newPage();
  await page.goto(URL);
  await assert.rejects(page.evaluate("document.body.innerHTML = '<b>'"), /TrustedHTML/);
  await page.close();
});

test("a fresh seed replays, and a typed one gives the published dice", async (t) => {
  const page = await visit(t, "calls/DiceService/Roll");
  const summary = async () => (await settled(page), page.locator(".summary").innerText());
  await send(page, { expression: "9d1000" });
  const first = await summary();
  await button(page, "Send").click();
  const second = await summary();
  assert.notEqual(second, first);
  await button(page, "Replay").click();
  assert.equal(await summary(), second);

  await editor(page).fill('{"expression": "2d6+3"}');
  await page.getByLabel("Seed").fill("oak");
  await page.getByLabel("Seed").press("Enter");
  assert.equal(await summary(), "2d6 (3, 1) + 3 = 7");
});

test("the keyboard alone picks a call, edits it and sends it", async (t) => {
  const page = await visit(t, "calls");
  const tabTo = async (target: ReturnType<Page["locator"]>) => {
    for (let presses = 0; presses < 10; presses++) {
      await page.keyboard.press("Tab");
      if (await target.evaluate((element) => element === document.activeElement)) return;
    }
    assert.fail(`Tab does not reach ${target}`);
  };
  await tabTo(page.getByRole("link", { name: "General" }));
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Roll", exact: true }).waitFor();
  await settled(page);
  await button(page, "Skip the menus").press("Enter");
  await tabTo(editor(page));
  await page.keyboard.press("ControlOrMeta+A");
  await page.keyboard.type('{"expression": "40+2"}');
  await page.keyboard.press("Control+Enter");
  assert.match(await textOf(page, "Answer"), /= 42/);
});

test("recording twice plays on, and does not fork the session", async (t) => {
  const page = await visit(t, "calls/AuditService/Record");
  const cursor = async () => JSON.parse(await editor(page).inputValue()).cursor;
  const first = await cursor();
  await button(page, "Send").click();
  await page.waitForFunction(
    (used) => !document.querySelector("textarea")!.value.includes(used),
    first,
  );
  assert.notEqual(await cursor(), first);
});

for (const game of ["d100", "hyperlite"]) {
  test(`stepping through the ${game} fight matches the whole scene`, async (t) => {
    const scene = readJson(`../../examples/${game}.json`);
    const played = await client.call("SceneService/Play", { ...scene, dice: { seed: "oak" } });
    assert(played[game].results.length > 5);
    const page = await visit(t, `fight/${game}`);
    for (const result of played[game].results) {
      assert.equal(
        await page.locator(".summary").textContent(),
        Object.values<any>(result)[0].summary,
      );
      await button(page, "Next").press("Enter");
    }
  });
}

test("a transcript is checked when dropped or chosen", async (t) => {
  const transcript = readFileSync(`${FIXTURES}/d100-rules-1.jsonl`, "utf8");
  const page = await visit(t, "transcript");
  const dataTransfer = await page.evaluateHandle((text) => {
    const dragged = new DataTransfer();
    dragged.items.add(new File([text], "session.jsonl"));
    return dragged;
  }, transcript);
  await page.getByText("Drop a transcript").dispatchEvent("drop", { dataTransfer });
  assert.match(await textOf(page, "Verdict"), /Failed .*another key/);
  await page
    .getByLabel("Public key")
    .fill(readFileSync(`${FIXTURES}/d100-rules-1.key`, "utf8").trim());
  assert.match(await textOf(page, "Verdict"), /Dice verified .*Rulings are not checked/);

  const buffer = Buffer.from(transcript.split("\n").toSpliced(2, 1).join("\n"));
  await page.getByLabel("choose a file").setInputFiles({ name: "cut", mimeType: "", buffer });
  assert.match(await textOf(page, "Verdict"), /Failed Entry 2, on line 3/);

  await page.getByLabel("Public key").clear();
  await button(page, "Play a sample session").click();
  assert.match(await textOf(page, "Verdict"), /Dice verified/);
});

test("a server that wants a token is given one, which curl never shows", async (t) => {
  const token = "a-token-for-the-playground-tests";
  const file = `${scratchFolder()}/tokens`;
  writeFileSync(file, token);
  await withServer([`--token-file=${file}`], async (url) => {
    const page = await visit(t, "calls/DiceService/Roll", { url });
    assert.match(await textOf(page, "Answer"), /Unauthenticated/);
    await page.getByLabel("Bearer token").fill(token);
    await button(page, "Use token").click();
    assert.match(await textOf(page, "Answer"), /4d6kh3 \(/);
    await button(page, "Copy as curl").click();
    const curl = await page.locator(".copied pre").innerText();
    assert(!curl.includes(token));
    const env = { ...process.env, ROLLWRIGHT_TOKEN: token };
    assert.match(execSync(curl, { env, encoding: "utf8", stdio: "pipe" }), /"total"/);
  });
});
