// Starts the local servers that the tests in the browser talk to.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { LLMock } from "@copilotkit/aimock";
import { cannedServer } from "./canned-server.js";
import { echoServer } from "./echo-server.js";
import { vacantUrl } from "./http.js";
import { mcpStandIn } from "./mcp-server.js";
import { outsideFiles } from "./outside-data.js";
import { providerServer } from "./providers/server.js";
import { strictServer } from "./strict-server.js";

async function mcpServer() {
  const url = await vacantUrl();
  const entry = "node_modules/@modelcontextprotocol/server-everything/dist/index.js";
  const child = spawn(process.execPath, [entry, "streamableHttp"], {
    env: { PORT: new URL(url).port },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let said = "";
  while (!said.includes("listening")) said += await once(child.stderr, "data");
  child.stderr.resume();
  return { url: `${url}/mcp`, close: () => child.kill() };
}

export default async function setup(project) {
  const aimock = new LLMock({ port: 0, host: "127.0.0.1" });
  aimock.onMessage("six times seven", { content: "Let me work it out.\n```js\ndone(6 * 7)\n```" });
  aimock.addFixture({
    match: { predicate: ({ messages }) => messages.at(-1).role === "tool" },
    response: { content: "It is logged." },
  });
  aimock.onMessage("Use the log tool", { toolCalls: [{ name: "log", arguments: '{"message":"noted"}' }] });
  const [strict, mcp] = await Promise.all([strictServer(), mcpServer(), aimock.start()]);
  const [canned, echo, providers, oldMcp] = await Promise.all([
    cannedServer(),
    echoServer(),
    providerServer(),
    mcpStandIn(),
  ]);
  project.provide("urls", {
    canned: canned.url,
    echo: echo.url,
    providers: providers.url,
    oldMcp: oldMcp.url,
    aimock: aimock.url,
    strict: strict.url,
    mcp: mcp.url,
    vacant: await vacantUrl(),
  });
  if (process.env.TABLOOM_DATA) {
    project.provide("rlmflowRun", outsideFiles("rlmflow-run"));
    project.provide("agentCanvasGraphs", outsideFiles("agentcanvas"));
    project.provide("workbooks", outsideFiles("files/workbooks", "base64"));
    project.provide(
      "documents",
      ["pdfs", "documents"].flatMap((name) => outsideFiles(`files/${name}`, "base64")),
    );
    const cases = outsideFiles("jsonlogic").find(([name]) => name === "tests.json");
    project.provide("jsonLogicCases", JSON.parse(cases[1]));
  }
  return () =>
    Promise.all([
      aimock.stop(),
      ...[strict, mcp, canned, echo, providers, oldMcp].map((server) => server.close()),
    ]);
}
