import { readdirSync, readFileSync } from "node:fs";
import { build, type Plugin, type Rolldown } from "vite";

/** The guest script takes these at its start, since a cell may declare any of their names for itself. */
const GUEST_GLOBALS =
  "Array,ArrayBuffer,Boolean,Date,Error,JSON,Map,Math,Number,Object,Promise,RangeError,Reflect,RegExp,Set,String,Symbol,TypeError,Uint8Array,WeakMap";

/** `import source from "./main?guest"` bundles a module into one script, as text for QuickJS to evaluate. */
export function guestScript(): Plugin {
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

/** Workers are handed a compiled module, so a library's own reference would only add the file again. */
export function withoutWasmUrl(): Plugin {
  return {
    name: "without-wasm-url",
    enforce: "pre",
    transform(code, id) {
      if (!/emscripten-module\.browser|anydoc_wasm\.js/.test(id)) return;
      return {
        code: code
          .replace(/new URL\(["'][\w-]+\.wasm["'], ?import\.meta\.url\)/, "{}")
          .replaceAll("import.meta.url", '""'),
        map: null,
      };
    },
  };
}

/** Other pages load the site's elements too, and need a name that outlasts a release. */
export function lastingEntry(fileName: string): Plugin {
  return {
    name: "lasting-entry",
    generateBundle(_, bundle) {
      const entry = Object.values(bundle).find(
        (file) => file.type === "chunk" && file.moduleIds.some((id) => id.endsWith("src/elements/index.ts")),
      );
      this.emitFile({ type: "asset", fileName, source: `import "./${entry?.fileName}";\n` });
    },
  };
}

/** The bulk of a reader: its worker, and the data that it loads. */
const READER_PART =
  /\/src\/files\/readers\/.*(\?worker|character-maps)|node_modules\/(pdfjs-dist|@firecrawl)\//;

/** Puts what only readers need in a folder of its own, which the site's service worker does not fetch ahead of time. */
export function readersFolder(): Plugin {
  return {
    name: "readers-folder",
    outputOptions(options) {
      const sorted =
        <Info>(usual: string | ((info: Info) => string) = "", sourceOf: (info: Info) => unknown) =>
        (info: Info): string => {
          const pattern = typeof usual === "string" ? usual : usual(info);
          return READER_PART.test(String(sourceOf(info)))
            ? pattern.replace("[name]", "readers/[name]")
            : pattern;
        };
      return {
        ...options,
        chunkFileNames: sorted(
          options.chunkFileNames,
          (chunk: Rolldown.PreRenderedChunk) => chunk.facadeModuleId,
        ),
        assetFileNames: sorted(
          options.assetFileNames,
          (asset: Rolldown.PreRenderedAsset) => asset.originalFileNames,
        ),
      };
    },
  };
}

/** Vite's own list of licences leaves out what workers bundle, so their builds report to this one. */
export function licences(fileName: string): { collect: Plugin; write: Plugin } {
  const folders = new Set<string>();
  const collect: Plugin = {
    name: "collect-licences",
    renderChunk(_, { moduleIds }) {
      for (const id of moduleIds) {
        const [folder] = /^[^\0]*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(id) ?? [];
        if (folder) folders.add(folder);
      }
    },
  };
  const write: Plugin = {
    ...collect,
    generateBundle() {
      const notices = [...new Set(Array.from(folders, noticeOf))].sort();
      this.emitFile({
        type: "asset",
        fileName,
        source: ["Tabloom bundles these packages.", ...notices].join(`\n\n${"-".repeat(80)}\n`),
      });
    },
  };
  return { collect, write };
}

/** Code that is compiled into a package, which its own licence file leaves out. */
const COMPILED_IN: Record<string, string[]> = {
  "@wllama/wllama": [
    "It includes llama.cpp and ggml, copyright (c) The ggml authors, under the same MIT licence.",
  ],
  "@firecrawl/anydoc-wasm": [
    "It includes Rust's standard library and these crates, each copyright (c) its authors and under the MIT licence " +
      "unless another is named: aes, aho-corasick, cfb, csv, encoding_rs (with data that is copyright (c) WHATWG, under " +
      "the BSD 3-Clause licence), flate2, hashbrown, indexmap, log, lopdf, memchr, nom, once_cell, pdf-inspector, " +
      "quick-xml, rand, rangemap, regex, serde-wasm-bindgen, stringprep, tinyvec, ttf-parser, unicode-bidi, " +
      "unicode-normalization, wasm-bindgen, weezl, zip and zlib-rs (under the zlib licence).",
  ],
  "pdfjs-dist": [
    "It includes core-js, copyright (c) Denis Pushkarev, and a Brotli decoder, copyright (c) Google Inc., under the MIT licence.",
  ],
};

/** The licences of a package's data and decoders, which lie beside those. */
const FURTHER_LICENCES: Record<string, string[]> = {
  "pdfjs-dist": [
    "cmaps/LICENSE",
    "standard_fonts/LICENSE_FOXIT",
    "wasm/LICENSE_JBIG2",
    "wasm/LICENSE_OPENJPEG",
    "wasm/LICENSE_PDFJS_JBIG2",
    "wasm/LICENSE_PDFJS_OPENJPEG",
    "wasm/LICENSE_PDFJS_QCMS",
    "wasm/LICENSE_QCMS",
  ],
};

function noticeOf(folder: string): string {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
  const read = (file: string): string => readFileSync(`${folder}/${file}`, "utf8").trim();
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map(read);
  const further = (FURTHER_LICENCES[name] ?? []).flatMap((file) => [`${file}:`, read(file)]);
  return [`${name} ${version} (${license})`, ...texts, ...(COMPILED_IN[name] ?? []), ...further].join("\n\n");
}
