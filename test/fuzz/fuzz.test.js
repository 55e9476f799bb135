// The first seeds of `npm run test:fuzz`, which also times each input and each worst case.
import { expect, test } from "vitest";
import { fuzz, READERS } from "./readers.js";

const INPUTS = 600;

test.each(Object.keys(READERS))("fuzzed %s are read, or refused with the cause", async (name) => {
  const { read, refused, faults } = await fuzz(name, 0, INPUTS);
  expect(faults).toEqual([]);
  expect(Math.min(read, refused)).toBeGreaterThan(INPUTS / 20);
});

test.each(Object.keys(READERS))("the worst cases of %s are read, or refused with the cause", async (name) => {
  const { read, shapes } = READERS[name];
  for (const [shape, make] of Object.entries(shapes))
    expect(await read(make(2 ** 16)), shape).toMatch(/^(read|refused)$/);
});
