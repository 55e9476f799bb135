import { test as base, expect } from "vitest";
import { openBuilt } from "./built.js";

/** A test with a browser of its own, in which nothing may go uncaught or break the CSP. */
export const test = base.extend("built", async ({ task: _ }, { onCleanup }) => {
  const built = await openBuilt();
  onCleanup(async () => {
    await built.close();
    expect(built.problems).toEqual([]);
  });
  return built;
});
