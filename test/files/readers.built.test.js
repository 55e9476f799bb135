import { expect } from "vitest";
import { test } from "../support/built-fixture.js";
import { READINGS, readEachKind } from "../support/files/each-kind.js";
import { pdf } from "../support/files/pdf.js";
import { hostSite } from "../support/host-page.js";

test("readers load from another origin under a strict policy, each part when it is first needed", async ({
  built,
}) => {
  const { url, tabloom } = await hostSite("", { script: "" });
  const page = await built.context.newPage();
  await page.goto(url);
  const requests = [];
  built.context.on("request", (request) => request.url().startsWith("http") && requests.push(request.url()));
  const parts = () => requests.flatMap((url) => /readers\/([a-z0-9]+)/.exec(url)?.[1] ?? []).sort();
  await page.evaluate(
    async (url) => void Object.assign(globalThis, await importUrl(url)),
    `${tabloom}/lib/tabloom.js`,
  );
  const read = (name, bytes) =>
    page.evaluate(
      ([name, bytes]) =>
        readInput(new File([new Uint8Array(bytes)], name)).then(({ files }) => files[0].text(), String),
      [name, [...bytes]],
    );

  expect([await read("a.log", Buffer.from("A line")), parts()]).toEqual(["A line", []]);
  expect([await read("a.pdf", pdf(["A line"])), parts()]).toEqual(["[page 1]\nA line\n", ["pdf"]]);

  await page.route("**/jbig2.wasm", (route) => route.abort());
  expect(await read("a.pdf", pdf([{ scan: "fax" }]))).toMatch(/a\.pdf.*could not be fetched/);
  await page.unrouteAll();

  await read(
    "a.html",
    Buffer.from('<img src="/picture"><link rel="stylesheet" href="/style"><iframe src="/frame">'),
  );
  expect(await page.evaluate(readEachKind("readInput"))).toEqual(READINGS);
  expect([...new Set(parts())]).toEqual(["anydoc", "character", "document", "html", "image", "jbig2", "pdf"]);
  expect(requests.filter((url) => !url.startsWith(tabloom) && !url.endsWith("/icon"))).toEqual([]);
});
