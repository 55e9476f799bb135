import { playwright } from "@vitest/browser-playwright";
import { defineConfig } from "vitest/config";
import { launchOptions } from "./test/support/chromium.js";

export default defineConfig({
  test: {
    maxWorkers: 2,
    globalSetup: "test/support/servers.js",
    projects: [
      {
        // The source, through its public API, inside the browser.
        extends: "./vite.config.ts",
        resolve: { alias: { tabloom: "/src/index.ts" } },
        optimizeDeps: { entries: ["src/**/*.{ts,tsx}", "test/*/*.test.js", "!**/*.built.test.js"] },
        test: {
          name: "library",
          include: ["test/*/*.test.js"],
          exclude: ["**/*.built.test.js"],
          testTimeout: 60_000,
          browser: {
            enabled: true,
            fileParallelism: false,
            headless: true,
            screenshotFailures: false,
            provider: playwright({ launchOptions: launchOptions() }),
            instances: [{ browser: "chromium" }],
          },
        },
      },
      {
        // What `npm run build` wrote, driven from outside: real reloads, tabs and profiles.
        test: {
          name: "built",
          include: ["test/*/*.built.test.js"],
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
    ],
  },
});
