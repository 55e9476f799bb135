// The limits on what is read, at their real sizes.
import { readInput } from "tabloom";
import { expect, test } from "vitest";
import { read, refusalOf } from "../support/files/reading.js";

const megabyte = new Blob(["x".repeat(2 ** 20)]);
const megabytes = (count) => new Blob(Array(count).fill(megabyte));

test("a line of 256 MB is read, and a longer one is refused", async () => {
  expect((await read("a.json", new Blob(["first\n", megabytes(256), "\nlast"]))).files[0].lines).toBe(3);
  expect(await refusalOf(read("a.json", new Blob(["first\n", megabytes(256), "x\nlast"])))).toMatch(
    /^too large: .*line 2 is over 256 MB/,
  );
});

test("a file of over 2.5 GB is refused", async () => {
  expect(await refusalOf(read("a.log", megabytes(2561)))).toMatch(/^too large: .*2.5 GB/);
});

test("a folder of over 100,000 files is refused, unless they are left out", async () => {
  const file = new Blob();
  const entries = Array.from({ length: 100_001 }, (_, index) => ({ path: `vendor/${index}`, file }));
  expect(await refusalOf(readInput(entries))).toMatch(/^too large: .*100,000 files/);
  const input = await readInput([...entries, { path: ".gitignore", file: new Blob(["vendor"]) }]);
  expect([input.files.length, input.leftOut]).toEqual([1, 1]);
});
