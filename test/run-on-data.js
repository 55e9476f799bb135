// Runs the tests on other projects' real files, which are not part of this one: npm run test:data -- FOLDER
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";

const CONTENTS = {
  agentcanvas: "AgentCanvas's example graphs",
  "files/documents": "MarkItDown's test documents",
  "files/pdfs": "some of py-pdf's sample files",
  "files/workbooks": "readxl's test workbooks",
  "jsonlogic/tests.json": "JSONLogic's own test cases",
  "rlmflow-run": "a run that rlmflow has saved",
};

const [given, ...options] = process.argv.slice(2);
const folder = given && resolve(process.env.INIT_CWD ?? ".", given);
const missing = Object.entries(CONTENTS).filter(([path]) => !folder || !existsSync(join(folder, path)));
if (missing.length > 0) {
  console.error("Usage: npm run test:data -- FOLDER\nThe folder must have:");
  for (const [path, what] of missing) console.error(`  ${path}: ${what}`);
  process.exit(2);
}
const { status } = spawnSync(
  process.execPath,
  ["node_modules/vitest/vitest.mjs", "run", ".data.", ...options],
  {
    stdio: "inherit",
    env: { ...process.env, TABLOOM_DATA: folder },
  },
);
process.exitCode = status ?? 1;
