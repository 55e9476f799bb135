import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { makeReference, REFERENCE } from "./reference.js";

let made;
beforeAll(() => {
  made = makeReference();
});

/** A page's entries by their headings. */
const entriesOf = (markdown) =>
  new Map(markdown.split(/^##+ /m).map((entry) => [entry.split("\n")[0], entry]));

test("every public export has a doc comment", () => {
  expect(made.undocumented, `These have none: ${made.undocumented.join(", ")}`).toEqual([]);
});

test("the reference is what the source gives now", () => {
  const committed = readFileSync(REFERENCE, "utf8");
  const [before, now] = [entriesOf(committed), entriesOf(made.markdown)];
  const names = new Set([...before.keys(), ...now.keys()]);
  const stale = [...names].filter((name) => before.get(name) !== now.get(name));
  expect(stale, `Run "npm run docs:reference" for ${stale.join(", ")}`).toEqual([]);
  expect(committed).toBe(made.markdown);
});

test("the reference has members with their comments, and nothing internal", () => {
  const entries = entriesOf(made.markdown);
  expect(entries.get("Flow")).toMatch(/^ {2}\/\/ .+\n {2}drive\(/m);
  expect(entries.get("UserQuery")).toMatch(/^ {2}\/\/ .+\n {2}attachments\?: /m);
  expect(entries.get("TabloomRun")).toContain("- Attribute `store`");
  expect(entries.get("TabloomRun")).not.toContain("attributeChangedCallback");
});
