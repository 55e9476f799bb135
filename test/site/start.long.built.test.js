import { createServer } from "vite";
import { expect, onTestFinished } from "vitest";
import { test } from "../support/built-fixture.js";
import { editor } from "../support/editor.js";

test("on the development server, one click runs the demo to the right answer, and the editor opens", async ({
  built,
}) => {
  const server = await createServer({
    logLevel: "error",
    cacheDir: `${built.profile}/vite`,
    server: { host: "127.0.0.1", port: 0, watch: null },
  });
  onTestFinished(() => server.close());
  await server.listen();
  const app = editor(await built.context.newPage());
  await app.page.goto(server.resolvedUrls.local[0]);
  await app.press("Run the demo");
  const answer = await app.answer();

  const counts = await app.page.evaluate(async () => {
    const log = await (await importUrl("/src/ui/demo/demo.ts")).demoLog();
    const failed = Map.groupBy(log.matchAll(/customer=(\S+) .* status=failed/g), ([, customer]) => customer);
    return {
      length: log.length,
      worst: Array.from(failed, ([name, { length }]) => [name, length]).sort((a, b) => b[1] - a[1])[0],
    };
  });
  expect(counts.length).toBe(10_000_000);
  expect(answer).toContain(`${counts.worst[0]} had the most failed payments: ${counts.worst[1]},`);

  await app.press("New graph");
  await app.add("Code", "first");
});
