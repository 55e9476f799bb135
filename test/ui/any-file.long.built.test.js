// Through the workbench, an agent works on each kind of file. The model is scripted, and all else is real.
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { gzipSync } from "node:zlib";
import { utils, write } from "@e965/xlsx";
import { expect, onTestFinished } from "vitest";
import { openBuilt } from "../support/built.js";
import { test } from "../support/built-fixture.js";
import { drop, onDisk, saved } from "../support/dropping.js";
import { docx } from "../support/files/document.js";
import { png } from "../support/files/image.js";
import { pdf } from "../support/files/pdf.js";
import { js } from "../support/scripted.js";
import { standIn } from "../support/stand-in.js";
import { workbench } from "../support/workbench.js";

/**
 * Drops files and asks a question, then a follow-up after a reload, and another after export and import into a fresh
 * profile. `check` is called with each answer, and the model gives `replies` in turn.
 */
async function play(built, paths, replies, check) {
  const provider = await standIn("ollama", replies);
  const open = async (browser) => {
    const app = workbench(await browser.open("/dist/site/"));
    await app.useServer(provider.model.baseUrl);
    return app;
  };
  const answered = async (app, turn) => {
    await expect.poll(() => app.page.locator(".entry.answer").count(), { timeout: 60_000 }).toBe(turn + 1);
    await check(await app.answer(), turn, app);
  };
  const followUp = async (app, turn) => {
    await app.page.getByLabel("Ask a follow-up").fill("And now?");
    await app.press("Send");
    await answered(app, turn);
  };

  const first = await open(built);
  await drop(first.page.getByRole("main"), ...paths);
  await first.ask("Look into these.");
  await answered(first, 0);
  await first.page.reload();
  await followUp(first, 1);

  const archive = await onDisk({ "run.tabloom.zip": (await saved(first, "Export this run")).buffer });
  const elsewhere = await openBuilt();
  onTestFinished(elsewhere.close);
  const second = await open(elsewhere);
  await drop(second.page.getByRole("main"), archive("run.tabloom.zip"));
  await followUp(second, 2);
  expect(elsewhere.problems).toEqual([]);
  return { app: second, requests: await provider.requests() };
}

function xlsx(sheets) {
  const book = utils.book_new();
  for (const [name, rows] of Object.entries(sheets))
    utils.book_append_sheet(book, utils.aoa_to_sheet(rows), name);
  return write(book, { type: "buffer" });
}

const answering = (answers) => (answer, turn) => expect(answer).toBe(answers[turn]);

test("an agent answers across a PDF, a workbook and a DOCX", async ({ built }) => {
  const path = await onDisk({
    "q3.pdf": pdf(["Third quarter", "The budget is 900 euros."]),
    "costs.xlsx": xlsx({
      Rent: [
        ["month", "euros"],
        ["July", 300],
        ["August", 320],
      ],
      Staff: [["name"], ["Ines"]],
    }),
    "memo.docx": docx(["## Reserve", "Keep 80 euros aside.", "Signed by Okafor."]),
  });
  const { app, requests } = await play(
    built,
    ["q3.pdf", "costs.xlsx", "memo.docx"].map(path),
    [
      `const eurosIn = (text) => Number(text.match(/(\\d+) euros/)[1]);
       const rent = INPUTS["costs.xlsx"].Rent.trim().split("\\n").slice(1).map((row) => Number(row.split(",")[1]));
       const left = eurosIn(INPUTS["q3.pdf"]) - rent[0] - rent[1] - eurosIn(INPUTS["memo.docx"]);
       done(left + " euros are left")`,
      `done(left + ", " + await read_lines({ path: "costs.xlsx/Staff", start: 2 }))`,
      `const { matches } = await grep({ pattern: "budget|Signed|August" });
       done(left + ", " + matches.map(({ text }) => text).join(" "))`,
    ].map(js),
    answering([
      "200 euros are left",
      "200, Ines",
      "200, August,320 Signed by Okafor. The budget is 900 euros.",
    ]),
  );
  expect(JSON.stringify(requests[0].body)).not.toMatch(/900 euros|Okafor|Ines/);

  await app.chip("q3.pdf").click();
  await app.press("Next page");
  await app.viewer.getByText("The budget is 900 euros.").waitFor();
  await app.press("Picture");
  await app.viewer.getByRole("img", { name: "Page 2 of q3.pdf" }).waitFor();
  await app.press("Close");
  await app.chip("costs.xlsx").click();
  await app.viewer.getByText("July,300").waitFor();
  await app.press("Staff");
  await app.viewer.getByText("Ines").waitFor();
});

test("an agent finds a line in a gzipped log", async ({ built }) => {
  const lines = Array.from({ length: 300_000 }, (_, index) => `request ${index + 1} ok`);
  lines[212_344] = "disk on fire";
  const path = await onDisk({ "app.log.gz": gzipSync(lines.join("\n")) });
  await play(
    built,
    [path("app.log.gz")],
    [
      `const [found] = (await grep({ pattern: "fire" })).matches; done(found.text + " at " + found.line)`,
      `done(await read_lines({ path: found.path, start: found.line + 1, end: found.line + 1 }))`,
      `done(String((await grep({ pattern: "ok$", count: true })).count))`,
    ].map(js),
    answering(["disk on fire at 212345", "request 212346 ok", "299999"]),
  );
});

test("an agent has the model read a screenshot and a scanned page", async ({ built }) => {
  const path = await onDisk({
    "shot.png": png({ number: 17 }),
    "scan.pdf": pdf(["A cover", { scan: 58 }]),
  });
  const cell = js(`done(await llm_query("Which numbers?", { images: ["shot.png", "scan.pdf#page=2"] }))`);
  const { app, requests } = await play(
    built,
    ["shot.png", "scan.pdf"].map(path),
    [cell, "First reading", cell, "Second reading", cell, "Third reading"],
    answering(["First reading", "Second reading", "Third reading"]),
  );
  expect(await app.chip("scan.pdf").innerText()).toContain("2 is a scan");

  const sent = requests.map(({ body }) => JSON.stringify(body).match(/data:image\/[^"]+/g)).filter(Boolean);
  expect(sent).toEqual([sent[0], sent[0], sent[0]]);
  const seen = await app.page.evaluate(
    (urls) =>
      Promise.all(
        urls.map(async (src) => {
          const image = Object.assign(new Image(), { src });
          await image.decode();
          const canvas = new OffscreenCanvas(100, 100).getContext("2d");
          canvas.drawImage(image, 0, 0, 100, 100);
          const ink = canvas.getImageData(0, 0, 100, 100).data.filter((red, at) => at % 4 === 0 && red < 128);
          return {
            shape: (image.width / image.height).toFixed(2),
            hasDigits: ink.length > 200 && ink.length < 5000,
          };
        }),
      ),
    sent[0],
  );
  // The screenshot is 320 by 200, and the page 612 by 792. A cover's two words would have far less ink.
  expect(seen).toEqual([
    { shape: "1.60", hasDigits: true },
    { shape: "0.77", hasDigits: true },
  ]);
});

test("an agent edits a dropped repository, and git applies the patch", async ({ built }) => {
  const path = await onDisk({
    "shop/.gitignore": "dist\n",
    "shop/dist/price.js": "const rate = 19;\n",
    "shop/src/price.js": "const rate = 19;\nexport const gross = (net) => net * (1 + rate / 100);\n",
    "shop/read me.txt": "Shop\r\nThe rate is 19.\r\nNo line end here",
  });
  const git = (args, input) => execFileSync("git", args, { cwd: path("shop"), input, stdio: "pipe" });
  git(["init"]);
  const wanted = [
    ["src/price.js", "const rate = 21;\nexport const gross = (net) => net * (1 + rate / 100);\n"],
    ["read me.txt", "Shop\r\nThe rate is 21.\r\nNo line end here"],
    ["docs/news.md", "2 files changed\n"],
  ];
  await play(
    built,
    [path("shop")],
    [
      `const { matches } = await grep({ pattern: "19" });
       await edit_file({ path: "shop/src/price.js", old: "19", new: "21" }); done("Done")`,
      `await edit_file({ path: "shop/read me.txt", old: "19", new: "21" }); done("Done")`,
      `await write_file({ path: "shop/docs/news.md", content: matches.length + " files changed\\n" }); done("Done")`,
    ].map(js),
    async (answer, turn, app) => {
      expect(answer).toBe("Done");
      await app.press("Files");
      const { buffer } = await saved(app, "Download changes as a patch");
      await app.press("Transcript");
      git(["apply"], buffer);
      for (const [file, text] of wanted.slice(0, turn + 1))
        expect(await readFile(path(`shop/${file}`), "utf8")).toBe(text);
      git(["apply", "--reverse"], buffer);
    },
  );
});
