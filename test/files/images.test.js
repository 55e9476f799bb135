// Images and scanned pages for a cell's queries. The model is scripted, and says what size each image has.
import { Flow } from "tabloom";
import { expect, test } from "vitest";
import { png } from "../support/files/image.js";
import { pdf } from "../support/files/pdf.js";
import { textFile } from "../support/files/text.js";
import { js } from "../support/runs.js";

const inputs = () => [
  new File([png({ width: 320, height: 200 })], "shot.png"),
  new File([pdf(["Cover", { scan: 42 }])], "scan.pdf"),
  textFile("a.txt", "text"),
];

async function sizeOf(url) {
  const { width, height } = await createImageBitmap(await (await fetch(url)).blob());
  return width > height ? `${width}x${height}` : "a page";
}

async function runOf(cell, answer = (sizes) => JSON.stringify(sizes)) {
  const prompts = [];
  async function model({ messages }) {
    if (messages[0].role === "system") {
      prompts.push(messages[1].content);
      return js(`try { ${cell} } catch (error) { done(error.message) }`);
    }
    return answer(await Promise.all(messages[0].attachments.map(sizeOf)), messages);
  }
  const flow = new Flow({ model });
  return { run: await flow.drive(flow.start("Look.", { inputs: inputs() })), prompts };
}

test("a query is shown images and pages by their paths, which are all that the journal keeps", async () => {
  const { run, prompts } = await runOf(
    `done(await llm_query("What is it?", { images: ["shot.png", "scan.pdf#page=2"] }))`,
  );
  expect(run.result()).toBe('["320x200","a page"]');
  expect(JSON.stringify(run.events)).not.toContain("base64");
  expect(prompts[0]).toContain("PDF, 2 pages, of which 2 is a scan with no text");
  expect(prompts[0]).toContain('llm_query(prompt, { images: ["shot.png"] })');
});

test("the repair of a reply is shown them again", async () => {
  const cell = `done(await llm_query("Sizes?", { images: ["shot.png"], output_schema: { type: "array" } }))`;
  const { run } = await runOf(cell, (sizes, messages) =>
    messages.length > 1 ? JSON.stringify(sizes) : "Sure!",
  );
  expect(run.result()).toEqual(["320x200"]);
});

test("an image's value in INPUTS describes it", async () => {
  expect((await runOf(`done(INPUTS["shot.png"])`)).run.result()).toMatch(
    /^shot.png: image, 320 × 200 pixels/,
  );
});

test.each([
  ["scan.pdf", 'Name one of the pages 1 to 2, as in "scan.pdf#page=1".'],
  ["scan.pdf#page=3", "Name one of the pages 1 to 2"],
  ["a.txt", "neither an image nor a PDF"],
  ["shoot.png", 'Did you mean "shot.png"?'],
  ["https://example.com/a.png", "There is no file"],
])("%s is refused before any call", async (place, message) => {
  const { run } = await runOf(`await llm_query("What is it?", { images: ["${place}"] })`, () =>
    expect.unreachable(),
  );
  expect(run.result()).toContain(message);
});
