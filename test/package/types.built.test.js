import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";

test("the declarations accept right programs, and refuse wrong state fields and tool arguments", () => {
  const { status, stdout } = spawnSync("npx tsc -p test/types", { shell: true, encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});
