import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { promisify } from "node:util";
import { publint } from "publint";
import { expect } from "vitest";
import manifest from "../../package.json";
import { test } from "../support/built-fixture.js";

test("both modules can be imported on a server", async () => {
  const code =
    'const [{ Flow }, { TabloomRun }] = [await import("tabloom"), await import("tabloom/elements")]; console.log(typeof Flow, typeof TabloomRun)';
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", code]);
  expect(stdout.trim()).toBe("function function");
});

test("the package is well formed, and has source maps and the licences of what it bundles, in workers too", async () => {
  expect((await publint({ pack: false })).messages).toEqual([]);
  expect(JSON.parse(await readFile("dist/lib/elements.js.map", "utf8")).sources).toContain(
    "../../src/elements/run.ts",
  );
  const notices = await readFile("dist/lib/THIRD-PARTY-NOTICES.txt", "utf8");
  for (const text of [
    "preact ",
    "quickjs-emscripten-core ",
    "@cfworker/json-schema ",
    "Fabrice Bellard",
    "pdfjs-dist ",
    "@firecrawl/anydoc-wasm ",
    "Adobe Systems",
    "Universite catholique de Louvain",
    "Apache License",
  ])
    expect(notices).toContain(text);
});

test("the custom-elements manifest lists what the element has", async ({ built }) => {
  const { declarations } = JSON.parse(await readFile(manifest.customElements, "utf8")).modules[0];
  expect(declarations.map(({ tagName }) => tagName)).toEqual(["tabloom-run", "tabloom-workbench"]);
  const actual = await (await built.open()).evaluate(async () =>
    Object.getOwnPropertyNames((await importUrl("/dist/lib/elements.js")).TabloomRun.prototype),
  );
  const names = (list) => list.map(({ name }) => name).sort();
  expect(names(declarations[0].members)).toEqual(
    actual.filter((name) => !/^(constructor|mount)$|Callback$/.test(name)).sort(),
  );
  expect(names(declarations[0].attributes)).toEqual(
    "cheap-model effort id instructions max-concurrency max-depth max-iters max-output-tokens origins query src store".split(
      " ",
    ),
  );
});
