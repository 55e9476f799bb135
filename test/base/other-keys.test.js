import { connectMcp, Flow } from "tabloom";
import { expect, inject, onTestFinished, test } from "vitest";
import { canned, chat } from "../support/canned.js";
import { keyFor, MARK } from "../support/keys.js";
import { js, spyTool } from "../support/runs.js";

test("no model or tool brings another's key into a run", async () => {
  const [apiKey, token] = [keyFor("other"), keyFor("mcp")];
  const server = await connectMcp({
    url: `${inject("urls").echo}/mcp`,
    headers: { authorization: `Bearer ${token}` },
  });
  onTestFinished(server.close);
  const cell = `done(["${apiKey}", "${token}", await gives(), await throws().catch((error) => error.message)])`;
  const flow = new Flow({
    model: { provider: "openai-compatible", model: "m", baseUrl: (await canned(chat(js(cell)))).url },
    models: { other: { provider: "openai", model: "m", apiKey, baseUrl: inject("urls").vacant } },
    tools: [
      ...server.tools,
      spyTool("gives", () => apiKey),
      spyTool("throws", () => Promise.reject(new Error(token))),
    ],
  });
  const run = await flow.drive(flow.start("q"));
  expect(run.result()).toEqual(Array(4).fill("[redacted]"));
  expect(JSON.stringify(run.events)).not.toContain(MARK);
});
