import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import writeCopies from "../nodes/copies/write.js";

// The copies of `prompt` and `chat` are among the programs, so they may use nothing that is internal.
test("the declarations accept right programs, and refuse wrong state fields and tool arguments", () => {
  writeCopies();
  const { status, stdout } = spawnSync("npx tsc -p test/types", { shell: true, encoding: "utf8" });
  expect([stdout, status]).toEqual(["", 0]);
});
