// Files in a <tabloom-run>, on a page of another origin under a strict policy.
import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { drop, onDisk } from "../support/dropping.js";
import { png } from "../support/files/image.js";
import { pdf } from "../support/files/pdf.js";
import { openPlace } from "../support/places.js";
import { js } from "../support/scripted.js";
import { standIn } from "../support/stand-in.js";

test("a page's File is read when the run starts, and a visitor adds more with the task and a follow-up", async ({
  built,
}) => {
  const { model } = await standIn(
    "ollama",
    [`done(INPUTS.report.match(/\\d+ euros/)[0] + INPUTS["a.txt"])`, `done(INPUTS["b.txt"])`].map(js),
  );
  const app = await openPlace("element", built, model.baseUrl);
  const element = app.page.locator("tabloom-run");
  const path = await onDisk({ "a.txt": " a day", "b.txt": "Bee" });
  await element.evaluate(
    (element, bytes) => {
      element.inputs = { report: new File([new Uint8Array(bytes)], "q3.pdf") };
    },
    [...pdf(["It costs 40 euros."])],
  );
  let release;
  const isSaid = new Promise((resolve) => {
    release = resolve;
  });
  await built.context.route(/pdf\.worker/, (route) => isSaid.then(() => route.continue()));

  await drop(element, path("a.txt"));
  await app.begin();
  expect(await app.part("progress")).toBe("Reading report…");
  release();
  expect(await app.answer()).toBe("40 euros a day");

  await drop(element, path("b.txt"));
  await app.page.getByLabel("Ask a follow-up").fill("And this?");
  await app.press("Send");
  await expect.poll(() => app.answer(), { timeout: 30_000 }).toBe("Bee");
  await app.chip("report").click();
  await app.viewer.getByText("It costs 40 euros.").waitFor();
  await app.press("Picture");
  await app.viewer.getByRole("img", { name: "Page 1 of report" }).waitFor();
});

test("a visitor gives a graph's input an image, which its model sees", async ({ built }) => {
  const { model, requests } = await standIn("ollama", ["Forty-two."]);
  const app = await openPlace("element", built, model.baseUrl, {
    nodes: [
      { id: "in", type: "graphIn", config: { portName: "picture" } },
      { id: "look", type: "vlmCall", config: { prompt: "Which number?" } },
    ],
    edges: [{ source: "in", sourceHandle: "value", target: "look", targetHandle: "image" }],
  });
  const path = await onDisk({ "shot.png": png() });
  await app.page.getByLabel("Add files").setInputFiles(path("shot.png"));
  expect(await app.part("file", "pixels")).toMatch(/shot\.png\simage, 320 × 200 pixels/);
  await app.press("Run");
  await app.status("Completed");
  expect(JSON.stringify(await requests())).toMatch(/"url":"data:image\/png;base64,iVBOR/);
});
