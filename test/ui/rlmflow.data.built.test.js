import { strToU8, zipSync } from "fflate";
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { outsideFiles } from "../support/outside-data.js";
import { workbench } from "../support/workbench.js";

test("a zipped rlmflow run shows its 7 agents and 73 events", async ({ built }) => {
  const app = workbench(await built.open("/dist/site/"));
  const zip = zipSync(
    Object.fromEntries(outsideFiles("rlmflow-run").map(([path, text]) => [`run/${path}`, strToU8(text)])),
  );
  await app.page
    .getByLabel("Import")
    .setInputFiles({ name: "run.zip", mimeType: "application/zip", buffer: Buffer.from(zip) });
  await app.page.getByText("73 events").waitFor();
  expect(await app.agents.count()).toBe(7);
});
