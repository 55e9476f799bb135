// Makes sure that the tests have a browser: one that is there, else Debian's, else Playwright's.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findChromium } from "./chromium.js";

const run = (command) => spawnSync(command, { shell: true, stdio: "inherit" });

if (!findChromium() && process.getuid?.() === 0 && existsSync("/etc/debian_version")) {
  run(
    "apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium",
  );
}
if (!findChromium()) run("npx playwright install chromium --no-shell");
if (!findChromium()) {
  console.error("No browser could be installed. Install Chrome or Chromium, or set CHROME_PATH to one.");
  process.exit(1);
}
