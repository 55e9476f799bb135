// MCP servers as they really behave. The models are scripted.
import { connectMcp, Flow } from "tabloom";
import { expect, inject, onTestFinished, test } from "vitest";
import { graph } from "../support/graphs.js";
import { js, resultOf, spyTool } from "../support/runs.js";
import { standIn } from "../support/stand-in.js";

function oldServer() {
  const url = `${inject("urls").oldMcp}/${crypto.randomUUID().slice(0, 8)}`;
  return { url, become: (body) => fetch(url, { method: "PUT", body }) };
}

async function toolsOf({ url }) {
  const { tools, close } = await connectMcp({ url });
  onTestFinished(close);
  return tools;
}

const calling = (name) => [{ reasoning: "Hm.", toolCalls: [{ name, args: {} }] }, "Seen."];
const nodeWith = (type, tool) =>
  graph({ n: [type, { prompt: "Go.", content: "Go.", tools: [tool] }] }, "", { entry: "n" });

test("a server whose CORS settings lack Mcp-Method is connected to without discovery", async () => {
  expect(await resultOf("done(await count())", { tools: await toolsOf(oldServer()) })).toBe("Call 1.");
});

test("after a 404 there is a new session, and each call is made once", async () => {
  const server = oldServer();
  const tools = await toolsOf(server);
  await server.become("restarted");
  const counts = await resultOf("done(await Promise.all([count(), count()]))", { tools });
  expect(counts.toSorted()).toEqual(["Call 1.", "Call 2."]);
});

test.each([
  ["hanging", "did not answer in 0.3 s"],
  ["locked", /^(?!.*CORS).*valid token/s],
  ["down", "CORS"],
])("connecting to a server that is %s says so", async (state, said) => {
  const { url, become } = oldServer();
  await become(state);
  await expect(connectMcp({ url, timeoutMs: state === "hanging" ? 300 : undefined })).rejects.toThrow(said);
});

test.each(["chat", "prompt"])("isError is feedback for the model of a %s node", async (type) => {
  const { model, requests } = await standIn("deepseek", calling("refuse"));
  const flow = new Flow({ model, tools: await toolsOf(oldServer()) });
  expect((await flow.drive(flow.start(nodeWith(type, "refuse")))).failure).toBeUndefined();
  expect((await requests())[1].body.messages.at(-1).content).toBe("There is no order 17.");
});

test("isError is a rejection in a cell", async () => {
  const tools = await toolsOf(oldServer());
  expect(await resultOf("done(await refuse().catch((error) => error.message))", { tools })).toBe(
    "There is no order 17.",
  );
});

test.each([
  ["as an image", false, [200, 200], '"image_url"'],
  ["as a note, if it cannot see", true, [200, 400, 200], "which you cannot see"],
])("an image reaches a model %s", async (_, isBlind, statuses, last) => {
  const server = await standIn("deepseek", calling("draw"), { isBlind });
  await new Flow({ model: server.model, tools: await toolsOf(oldServer()) }).run(nodeWith("prompt", "draw"));
  const [answer, image] = (await server.requests()).at(-1).body.messages.slice(-2);
  expect([await server.statuses(), answer.content.length < 300]).toEqual([statuses, true]);
  expect(JSON.stringify(image)).toContain(last);
});

test("an approval is not spent while its tool is missing", async () => {
  const model = () => js("done(await pay())");
  const pay = spyTool("pay", () => "Paid.", { needsApproval: true });
  const flow = new Flow({ model, tools: [pay] });
  const waiting = await flow.drive(flow.start("Pay."));
  const failed = await new Flow({ model }).drive(waiting.answer(waiting.questions[0], true));
  expect(failed.failure).toEqual({ code: "TOOL_FAILED", message: expect.stringContaining("not available") });
  expect([(await flow.retry(failed)).result(), pay.calls.length]).toEqual(["Paid.", 1]);
});
