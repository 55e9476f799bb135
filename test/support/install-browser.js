// Makes sure that the tests have Chromium: one that is there, else Debian's, else Playwright's. Firefox comes only from Debian.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { findChromium, findShell } from "./chromium.js";
import { findFirefox } from "./firefox.js";

const run = (command) => spawnSync(command, { shell: true, stdio: "inherit" });

const missing = [
  !findChromium() && "chromium",
  !findShell() && "chromium-headless-shell",
  !findFirefox() && "firefox-esr",
]
  .filter(Boolean)
  .join(" ");
if (missing && process.getuid?.() === 0 && existsSync("/etc/debian_version")) {
  run(
    `apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ${missing}`,
  );
}
if (!findChromium()) run("npx playwright install chromium --no-shell");
if (!findChromium()) {
  console.error("No browser could be installed. Install Chrome or Chromium, or set CHROME_PATH to one.");
  process.exit(1);
}
if (!findFirefox())
  console.warn("There is no Firefox, which `npm run test:long` needs. Install it, or set FIREFOX_PATH.");
