import { defineConfig } from "vite";
import {
  guestScript,
  lastingEntry,
  licences,
  readersFolder,
  withoutWasmUrl,
} from "./.config/vite.plugins.ts";
import { pwa } from "./.config/vite.pwa.ts";
import { testConfig } from "./.config/vitest.ts";

const notices = licences("THIRD-PARTY-NOTICES.txt");

/** An older target would have `light-dark()` follow the system, and not the host page. */
const cssTarget = ["chrome123", "firefox120", "safari17.5"];

/** xyflow says "use client", which means nothing here. */
const checks = { moduleLevelDirective: false };

export default defineConfig(async ({ mode }) => ({
  base: "./",
  plugins: [
    guestScript(),
    readersFolder(),
    notices.write,
    mode !== "lib" && [lastingEntry("elements.js"), pwa()],
  ],
  // A library build would leave this to a bundler, and a page may have none.
  define: mode === "lib" ? { "process.env.NODE_ENV": '"production"' } : {},
  resolve: { alias: { react: "preact/compat", "react-dom": "preact/compat" } },
  worker: {
    plugins: () => [guestScript(), withoutWasmUrl(), notices.collect],
    rolldownOptions: { output: { codeSplitting: false } },
  },
  // Dependencies that only workers or lazy imports reach would otherwise reload the page in mid-run.
  optimizeDeps: { entries: ["index.html", "src/**/*.{ts,tsx}"] },
  test: process.env.VITEST ? await testConfig(mode) : undefined,
  build:
    mode === "lib"
      ? {
          outDir: "dist/lib",
          cssTarget,
          copyPublicDir: false,
          sourcemap: true,
          lib: { entry: { tabloom: "src/tabloom.ts", elements: "src/elements/index.ts" }, formats: ["es"] },
          rolldownOptions: {
            checks,
            // The API only gathers exports, so a chunk need not have those that it does not use.
            treeshake: { moduleSideEffects: (id) => !id.endsWith("/src/index.ts") },
            output: { minify: true, chunkFileNames: "chunks/[name]-[hash].js" },
          },
        }
      : {
          outDir: "dist/site",
          cssTarget,
          modulePreload: { polyfill: false },
          // An entry of their own keeps the elements apart from the page's script, which registers the service worker.
          rolldownOptions: { checks, input: { index: "index.html", elements: "src/elements/index.ts" } },
        },
}));
