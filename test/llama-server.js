// Runs an agent against a real llama-server: npm run test:llama -- MODEL.gguf
// The server is LLAMA_SERVER, or else `llama-server` on PATH.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { setTimeout } from "node:timers/promises";
import { openBuilt } from "./support/built.js";
import { vacantUrl } from "./support/http.js";

const [modelFile] = process.argv.slice(2);
assert(modelFile, "Give the path of a GGUF model.");
const url = await vacantUrl();
const args = ["--model", modelFile, "--host", "127.0.0.1", "--port", new URL(url).port, "--ctx-size", "8192"];
const server = spawn(process.env.LLAMA_SERVER ?? "llama-server", args, { stdio: "ignore" });
const built = await openBuilt();
try {
  for (let tries = 0; !(await fetch(`${url}/health`).catch(() => {}))?.ok; tries++) {
    assert(tries < 600 && server.exitCode === null, "llama-server did not start.");
    await setTimeout(100);
  }
  const page = await built.open();
  const outcome = await page.evaluate(async (baseUrl) => {
    const { Flow } = await load();
    const flow = new Flow({ model: { provider: "openai-compatible", model: "local", baseUrl } });
    const run = await flow.drive(flow.start("What is 6 * 7? Answer with the number."));
    return { status: run.status, failure: run.failure, result: run.result(), usage: run.usage };
  }, `${url}/v1`);
  console.log(outcome);
  assert.equal(Number(outcome.result), 42);
} finally {
  server.kill();
  await built.close();
}
