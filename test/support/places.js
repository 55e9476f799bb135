// The workbench and the element, so that one story can be played in both.
import axe from "axe-core";
import { expect } from "vitest";
import { hostSite } from "./host-page.js";
import { workbench } from "./workbench.js";

/** Each opens a page that uses the server, with a task or a conversation about to be sent. */
const PLACES = {
  async workbench(built, baseUrl, graph) {
    const app = workbench(await built.open("/dist/site/"));
    await app.useServer(baseUrl);
    if (!graph) return { ...app, begin: () => app.ask("Go.") };
    const file = {
      name: "talk.json",
      mimeType: "application/json",
      buffer: Buffer.from(JSON.stringify(graph)),
    };
    await app.page.getByLabel("Import").setInputFiles(file);
    await app.press("Run");
    return app;
  },
  async element(built, baseUrl, graph) {
    const site = await hostSite('<tabloom-run query="Go."></tabloom-run>', {
      endpoint: new URL(baseUrl).origin,
    });
    const app = workbench(await built.context.newPage());
    await app.page.goto(site.url);
    const model = { provider: "openai-compatible", model: "test-model", baseUrl };
    await app.page.locator("tabloom-run").evaluate((element, given) => void Object.assign(element, given), {
      model,
      graph,
    });
    return { ...app, begin: () => app.press("Send") };
  },
};

export const EVERY_PLACE = Object.keys(PLACES);

export async function openPlace(place, built, baseUrl, graph) {
  const app = await PLACES[place](built, baseUrl, graph);
  await app.page.emulateMedia({ reducedMotion: "reduce" });
  await app.page.evaluate(axe.source);
  /** The text of a part of the screen, which must be accessible. */
  async function part(name, text) {
    const found = app.page.locator(`[part~=${name}]`, { hasText: text });
    await found.waitFor();
    if (process.env.SCREENSHOTS)
      await app.page.screenshot({ path: `${process.env.SCREENSHOTS}/${place} ${name}.png` });
    const { violations } = await app.page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"] }));
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.map(({ id, nodes }) => `${id} in ${nodes[0].html}`)).toEqual([]);
    return found.innerText();
  }
  return { ...app, part };
}
