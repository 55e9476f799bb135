import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import sirv from "sirv";
import { expect, onTestFinished, test } from "vitest";
import { bodyOf, serve } from "../support/http.js";
import { launchKillable } from "../support/killable.js";
import { js } from "../support/scripted.js";

const KILLS = Number(process.env.KILLS ?? 3);
const SEED = Number(process.env.SEED ?? 1);
const UNKNOWN = "OUTCOME_UNKNOWN";

/** A scripted model's replies: cells for the agents, and for a graph's node its own name. */
const CELLS = {
  root: [
    `const spend = (key) => pay({ key }).catch((error) => error.code), paid = [await spend("deposit")]`,
    `const parts = await launch_subagents(["a", "b", "c"].map((part) => ({ query: "q", inputs: { part } })))`,
    `const filed = await file({}); paid.push(await spend("fee"))`,
    "done({ paid: [...paid, ...parts.flat()], filed })",
  ],
  child: [
    `const spend = (n) => pay({ key: INPUTS.part + n }).catch((error) => error.code);
     const paid = await Promise.all([spend(1), spend(2)])`,
    "done([...paid, await spend(3)])",
  ],
};
const KEYS = ["deposit", "fee", ..."abc".split("").flatMap((part) => [1, 2, 3].map((n) => part + n))];
const CALLS_A_RUN = 25;

/** The world outside the browser, which forgets nothing. `onCall` may hold an answer back. */
async function openWorld(onCall) {
  const runs = new Map();
  const of = (name) =>
    runs.get(name) ?? runs.set(name, { effects: [], asked: [], committed: [], settled: new Map() }).get(name);
  const answers = {
    async "/effect"({ name, key }) {
      of(name).effects.push(key);
      await onCall(false);
      return `paid ${key}`;
    },
    async "/model"({ name, agentId, turn }) {
      const place = `${agentId} ${turn}`;
      const serial = of(name).asked.push(place) - 1;
      await onCall(place === "root 3");
      const node = /first|second|third/.exec(agentId)?.[0];
      return `${node ?? js(CELLS[agentId === "root" ? "root" : "child"][turn])}\n<reply ${serial}>`;
    },
    "/committed"({ name, events }) {
      if (events.length > of(name).committed.length) of(name).committed = events;
      return null;
    },
  };
  const files = sirv(".", { dev: true });
  const server = await serve(async (request, response) => {
    if (/^\/(dist|test)\//.test(request.url)) return files(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end();
    // A kill may cut a request short.
    const body = await bodyOf(request).catch(() => undefined);
    if (body) response.end(JSON.stringify(await answers[request.url](JSON.parse(body))));
  });
  onTestFinished(server.close);
  return { url: server.url, of };
}

function checkSurvivor({ committed, asked, settled }, events) {
  expect(events.slice(0, committed.length)).toEqual(committed);
  for (const [, serial] of JSON.stringify(events).matchAll(/<reply (\d+)>/g))
    settled.set(asked[serial], Math.min(Number(serial), settled.get(asked[serial]) ?? Infinity));
}

function checkOutcome({ effects, asked, settled }, { result, failure, record }, kills) {
  expect(effects).toEqual([...new Set(effects)]);
  for (const [place, serial] of settled) expect(asked.lastIndexOf(place), place).toBe(serial);
  const notes = record.match(/first|second|third/g);
  if (failure) {
    expect([failure.code, notes, kills > 0]).toEqual([UNKNOWN, ["first", "second"], true]);
    return;
  }
  expect(notes).toEqual(["first", "second", "third"]);
  expect(result.filed).toMatch(/^third/);
  const known = KEYS.filter((_, index) => kills === 0 || result.paid[index] !== UNKNOWN);
  expect(result.paid).toEqual(KEYS.map((key) => (known.includes(key) ? `paid ${key}` : UNKNOWN)));
  expect(effects).toEqual(expect.arrayContaining([...known, "stamp"]));
}

test.skipIf(process.platform === "win32")(
  `${KILLS} kills of the browser in mid-run lose nothing that was committed, and repeat nothing`,
  { timeout: 60_000 + KILLS * 30_000 },
  async ({ annotate }) => {
    const profile = await mkdtemp(join(tmpdir(), "tabloom-"));
    const moment = fc.record({ calls: fc.integer({ min: 1, max: CALLS_A_RUN }), ms: fc.nat(30) });
    const moments = fc.sample(fc.noBias(moment), { seed: SEED, numRuns: KILLS });
    let browser, fuse, killed;
    onTestFinished(async () => {
      await browser?.kill();
      await rm(profile, { recursive: true, force: true, maxRetries: 3 });
    });
    const world = await openWorld(async (isLast) => {
      if (fuse && --fuse.calls === 0)
        killed = new Promise((resolve) => setTimeout(resolve, fuse.ms)).then(browser.kill);
      // A run must not slip to its end between the choice of a moment and the kill.
      if (isLast) await killed;
    });
    const inPage = (method, name) =>
      browser.page.evaluate(
        `import("/test/support/errand.js").then((errand) => errand.${method}("${name}"))`,
      );

    const tally = { eventsAtKills: [], runs: 0, unknownCalls: 0, unknownNodes: 0, askedAgain: 0 };
    let killsOfRun = 0;
    const name = () => `errand-${tally.runs}`;
    async function finishRun() {
      const outcome = await inPage("carryOut", name()).catch((error) => {
        if (!killed) throw error;
      });
      if (killed) return;
      const run = world.of(name());
      checkOutcome(run, outcome, killsOfRun);
      tally.unknownCalls += outcome.result?.paid.filter((one) => one === UNKNOWN).length ?? 0;
      tally.unknownNodes += outcome.failure ? 1 : 0;
      tally.askedAgain += run.asked.length - new Set(run.asked).size;
      tally.runs++;
      killsOfRun = 0;
    }
    async function start() {
      [browser, fuse, killed] = [await launchKillable(profile), undefined, undefined];
      await browser.page.goto(world.url);
    }

    await start();
    await finishRun();
    const undisturbed = world.of("errand-0");
    expect(undisturbed.asked.length + undisturbed.effects.length).toBe(CALLS_A_RUN);
    while (tally.eventsAtKills.length < KILLS) {
      fuse = moments.shift();
      while (!killed) await finishRun();
      await killed;
      killsOfRun++;
      await start();
      const { status, events } = await inPage("onDisk", name());
      checkSurvivor(world.of(name()), events);
      expect(status).toBe("RUNNING");
      tally.eventsAtKills.push(events.length);
    }
    await finishRun();
    await annotate(JSON.stringify({ seed: SEED, ...tally }));
  },
);
