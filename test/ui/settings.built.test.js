import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { strFromU8, unzipSync, zipSync } from "fflate";
import { expect, onTestFinished } from "vitest";
import { openBuilt } from "../support/built.js";
import { test } from "../support/built-fixture.js";
import { editor } from "../support/editor.js";
import { serve } from "../support/http.js";
import { strictServer } from "../support/strict-server.js";

const poll = (read) => expect.poll(read, { timeout: 30_000 });
const KEY = "sk-test-0123456789";
const CORS = {
  "access-control-allow-origin": "*",
  "access-control-allow-headers": "authorization, content-type",
};

test("the connection test tells key, permission, model and CORS faults apart, and the list offers models", async ({
  built,
}) => {
  const faulty = await serve(({ url, method, headers }, response) => {
    const [, status] = url.split("/");
    if (status === "cors") return response.end();
    if (method === "OPTIONS") return response.writeHead(204, CORS).end();
    const isListed = url.endsWith("/models") && headers.authorization === `Bearer ${KEY}`;
    const body = isListed ? { data: [{ id: "b" }, { id: "a" }] } : { error: { message: "no" } };
    response
      .writeHead(Number(status), { ...CORS, "content-type": "application/json" })
      .end(JSON.stringify(body));
  });
  const good = await strictServer(() => "OK");
  for (const { close } of [faulty, good]) onTestFinished(close);
  const app = editor(await built.open("/dist/site/"));
  await app.useServer(`${faulty.url}/200`, KEY);
  await app.press("Settings");
  await app.press("List");
  await app.status("suggests 2 models");
  for (const [path, said] of [
    [401, "refused the API key"],
    [403, "permission"],
    [404, "knows no such model"],
    ["cors", "CORS"],
  ]) {
    await app.page.getByLabel("Base URL").fill(`${faulty.url}/${path}`);
    await app.press("Test");
    await poll(app.alert).toContain(said);
  }
  await app.page.getByLabel("Base URL").fill(`${good.url}/run/ok`);
  await app.page.getByLabel("API key").fill(KEY);
  await app.press("Test");
  await app.status("The model answered.");
});

test("a node uses a named model", async ({ built }) => {
  const server = await strictServer(({ model }) => model);
  onTestFinished(server.close);
  const app = editor(await built.open("/dist/site/"));
  await app.useServer(`${server.url}/run/ok`, KEY);
  await app.press("Settings");
  await app.press("Add a model");
  await app.page.getByLabel("Name, for graphs").fill("fast");
  await app.page.getByLabel("Model", { exact: true }).fill("small-one");
  await app.press("Save");
  await app.import({
    nodes: [{ id: "ask", type: "llmCall", config: { template: "Who?", profile: "fast" } }],
  });
  await app.press("Run");
  expect(await app.answer()).toBe("small-one");
});

test("OpenRouter's login, against a stand-in, proves the verifier and fills in the key", async ({
  built,
}) => {
  let challenge;
  // Only this test's page may connect to the stand-in, which answers inside the browser.
  await built.context.route("**/dist/site/", async (route) =>
    route.fulfill({ response: await route.fetch(), headers: { "content-type": "text/html" } }),
  );
  await built.context.route("https://openrouter.ai/**", (route) => {
    const { pathname, searchParams } = new URL(route.request().url());
    if (pathname === "/auth") {
      challenge = searchParams.get("code_challenge");
      return route.fulfill({
        contentType: "text/html",
        body: `<a href="${searchParams.get("callback_url")}&code=c0de">Authorize</a>`,
      });
    }
    const { code, code_verifier } = route.request().postDataJSON();
    const isProven =
      code === "c0de" && createHash("sha256").update(code_verifier).digest("base64url") === challenge;
    return route.fulfill({ status: isProven ? 200 : 403, headers: CORS, json: { key: "sk-or-new" } });
  });
  const app = editor(await built.open("/dist/site/"));
  await app.press("Settings");
  await app.page.getByLabel("Provider").selectOption("openrouter");
  const [popup] = await Promise.all([built.context.waitForEvent("page"), app.press("Log in")]);
  await popup.getByText("Authorize").click({ noWaitAfter: true });
  await poll(() => app.page.getByLabel("API key").inputValue()).toBe("sk-or-new");
});

test("a backup has no key, and restores runs, branches, titles, graphs and records in another browser", async ({
  built,
}) => {
  const app = editor(await built.open("/dist/site/"));
  await app.page.setViewportSize({ width: 1800, height: 900 });
  await app.useServer(`${built.url}/v1`, KEY);
  await app.page.getByRole("button", { name: "Support triage" }).click();
  await app.answer();
  await app.press("Rename this run");
  await app.page.getByLabel("Title").fill("Monday");
  await app.press("Rename");
  await app.page.getByLabel("Timeline").fill("1");
  await app.press("Branch from here");
  await app.press("Branch anyway");
  await app.page.getByText("Branched at step").waitFor();
  await app.import({ name: "Mine", nodes: [] });
  await app.status("Saved");
  await app.press("Settings");
  await app.press("Storage");
  const [download] = await Promise.all([app.page.waitForEvent("download"), app.press("Back up")]);
  const buffer = await readFile(await download.path());
  expect(strFromU8(unzipSync(buffer)["backup.json"])).not.toContain(KEY);

  const elsewhere = await openBuilt();
  onTestFinished(elsewhere.close);
  const other = editor(await elsewhere.open("/dist/site/"));
  const restore = (buffer) =>
    other.page.getByLabel("Restore").setInputFiles({ name: "b.zip", mimeType: "application/zip", buffer });
  await other.press("Settings");
  await other.press("Storage");
  await restore(buffer.subarray(0, -100));
  expect(await other.alert()).toContain("cannot be restored");
  await restore(buffer);
  await poll(() => other.page.locator("dialog .callout").innerText()).toContain(
    "Added 2 runs, 1 graph and 1 record.",
  );
  const inFolder = Object.entries(unzipSync(buffer)).map(([path, data]) => [`backup/${path}`, data]);
  await restore(Buffer.from(zipSync(Object.fromEntries(inFolder))));
  await other.status("Added 0 runs, 0 graphs and 0 records.");
  await other.press("Save");
  await other.button("test-model").waitFor();
  await poll(() => other.runs.allInnerTexts()).toEqual([
    expect.stringContaining("Monday"),
    expect.stringContaining("branch at step 1"),
  ]);
  await other.page.getByLabel("Search graphs and runs").fill("mon");
  await poll(() => other.runs.count()).toBe(1);
});
