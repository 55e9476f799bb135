import type { TestUserConfig } from "vitest/config";

/**
 * A test file's name says where it runs: `x.test.js` in the browser, `x.built.test.js` against `dist/`, and
 * `x.unit.test.js` in Node. `.long` or `.data` after `x` leaves it to `npm run test:long` or `npm run test:data`.
 */
export async function testConfig(mode: string): Promise<TestUserConfig> {
  // Imported here so that a build does not wait for Playwright to load.
  const { playwright } = await import("@vitest/browser-playwright");
  const { launchOptions } = await import("../test/support/chromium.js");
  const globalSetup = "test/support/servers.js";
  const exclude = [
    ...(mode === "quick" ? ["**/*.long.*"] : []),
    ...(process.env.TABLOOM_DATA ? [] : ["**/*.data.*"]),
  ];
  const inBrowser = () => ({
    globalSetup,
    testTimeout: 60_000,
    browser: {
      enabled: true,
      fileParallelism: false,
      headless: true,
      screenshotFailures: false,
      provider: playwright({ launchOptions: launchOptions() }),
      instances: [{ browser: "chromium" as const }],
    },
  });
  return {
    maxWorkers: 2,
    projects: [
      {
        // The pure planners, with no browser.
        test: { name: "unit", include: ["test/*/*.unit.test.js"], setupFiles: "test/support/polyfills.js" },
      },
      {
        // The source, through its public API, inside the browser.
        extends: true,
        resolve: { alias: { tabloom: "/src/index.ts" } },
        optimizeDeps: { entries: ["src/**/*.{ts,tsx}", "test/*/*.test.js", "!**/*.{built,unit}.test.js"] },
        test: {
          name: "library",
          include: ["test/*/*.test.js"],
          exclude: [...exclude, "**/*.{built,unit}.test.js"],
          ...inBrowser(),
          // The files share a page, since loading the source anew for each would take longer than many of them.
          isolate: false,
        },
      },
      {
        // The tests of `prompt` and `chat` again, on copies of the two that import only "tabloom".
        extends: true,
        resolve: { alias: { tabloom: "/test/nodes/copies/tabloom.js" } },
        test: {
          name: "copies",
          include:
            mode === "quick"
              ? []
              : ["test/*/{routed-flows,llm-node,code-calls,node-retry,failed-items}.test.js"],
          ...inBrowser(),
          globalSetup: [globalSetup, "test/nodes/copies/write.js"],
        },
      },
      {
        // What `npm run build` wrote, driven from outside: real reloads, tabs and profiles.
        test: {
          name: "built",
          include: ["test/*/*.built.test.js"],
          exclude,
          globalSetup,
          testTimeout: 120_000,
          hookTimeout: 60_000,
        },
      },
    ],
  };
}
