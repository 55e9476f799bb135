import { build, defineConfig, type Plugin, type Rolldown } from "vite";

/** The guest script takes these at its start, since a cell may declare any of their names for itself. */
const GUEST_GLOBALS =
  "Array,ArrayBuffer,Boolean,Date,Error,JSON,Map,Math,Number,Object,Promise,RangeError,Reflect,RegExp,Set,String,Symbol,TypeError,Uint8Array,WeakMap";

/** `import source from "./main?guest"` bundles a module into one script, as text for QuickJS to evaluate. */
function guestScript(): Plugin {
  return {
    name: "guest-script",
    enforce: "pre",
    async load(id) {
      if (!id.endsWith("?guest")) return;
      const entry = id.slice(0, -"?guest".length);
      const [{ output }] = (await build({
        configFile: false,
        logLevel: "warn",
        build: { write: false, target: "es2023", lib: { entry, name: "guest", formats: ["iife"] } },
      })) as [Rolldown.RolldownOutput];
      for (const file of output[0].moduleIds) if (!file.startsWith("\0")) this.addWatchFile(file);
      return `export default ${JSON.stringify(`(({ ${GUEST_GLOBALS} }) => {${output[0].code}\nreturn guest})(globalThis)`)}`;
    },
  };
}

/** Workers are handed a compiled module, so Emscripten's own reference would only inline the file again. */
function withoutWasmUrl(): Plugin {
  return {
    name: "without-wasm-url",
    enforce: "pre",
    transform(code, id) {
      if (!id.includes("emscripten-module.browser")) return;
      return {
        code: code
          .replace('new URL("emscripten-module.wasm",import.meta.url)', "{}")
          .replaceAll("import.meta.url", '""'),
        map: null,
      };
    },
  };
}

/** xyflow says "use client", which means nothing here. */
const checks = { moduleLevelDirective: false };

export default defineConfig(({ mode }) => ({
  base: "./",
  plugins: [guestScript()],
  // A library build would leave this to a bundler, and a page may have none.
  define: mode === "lib" ? { "process.env.NODE_ENV": '"production"' } : {},
  resolve: { alias: { react: "preact/compat", "react-dom": "preact/compat" } },
  worker: {
    plugins: () => [guestScript(), withoutWasmUrl()],
    rolldownOptions: { output: { codeSplitting: false } },
  },
  // Dependencies that only workers or lazy imports reach would otherwise reload the page in mid-run.
  optimizeDeps: { entries: ["index.html", "src/**/*.{ts,tsx}"] },
  build:
    mode === "lib"
      ? {
          outDir: "dist/lib",
          copyPublicDir: false,
          sourcemap: true,
          lib: { entry: { tabloom: "src/index.ts", elements: "src/elements/index.ts" }, formats: ["es"] },
          rolldownOptions: { checks, output: { minify: true, chunkFileNames: "chunks/[name]-[hash].js" } },
        }
      : { outDir: "dist/site", rolldownOptions: { checks } },
}));
