// `npm run check:provider`, against stand-ins whose replies are scripted.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { standIn } from "../support/stand-in.js";

const opening = (locker) => ({ reasoning: "Hm.", toolCalls: [{ name: "open_locker", args: { locker } }] });
const REPLIES = [
  { when: "Count from", text: "1, 2, and so on to 29, 30" },
  { when: "code is 7305", text: "It is 7305." },
  { when: "in locker 12", ...opening(12) },
  { when: "17 times 23", ...opening(391) },
  { when: "Lisbon", text: '{"city":"Lisbon","nights":3}' },
  { when: "colour", text: "Red." },
  "OK.",
];

async function check(dialect, more) {
  const { model } = await standIn(dialect, REPLIES, { contextTokens: 8192, ...more });
  const args = ["test/check-provider/run.js", model.provider, model.model, "--base-url", model.baseUrl];
  const env = { ...process.env, API_KEY: model.apiKey };
  const { code = 0, stdout } = await promisify(execFile)(process.execPath, args, { env }).catch(
    (error) => error,
  );
  const rows = stdout.trim().split("\n").slice(1);
  return { code, stdout, results: rows.map((row) => row.split(/ {2,}/)[1]) };
}

test("a provider that does all that is asked passes each check", async () => {
  const { code, results, stdout } = await check("anthropic");
  expect([code, results], stdout).toEqual([0, Array(5).fill("ok")]);
  expect(stdout).toMatch(/With reasoning: 2.*limit of 8192/s);
});

test("a server that cannot see, and cuts a long prompt in silence, fails those two", async () => {
  const { code, results, stdout } = await check("ollama", { isBlind: true });
  expect([code, results], stdout).toEqual([1, ["ok", "ok", "ok", "FAILED", "FAILED"]]);
});
