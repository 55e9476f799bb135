import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { publint } from "publint";
import { build, createServer, preview } from "vite";
import { expect, inject, onTestFinished } from "vitest";
import manifest from "../../package.json";
import { test } from "../support/built-fixture.js";
import { examplesOf } from "../support/docs.js";
import { workbench } from "../support/workbench.js";

/** Runs a command as a person's shell would, without the settings of the `npm test` around it. */
async function run(cwd, command, ...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_(?!config_registry)|NODE_ENV|VITEST)/.test(name)),
  );
  const { stdout } = await promisify(execFile)(command, args, { cwd, env }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout.trim();
}

const SOURCES = {
  async "npm pack"(folder) {
    const packed = await run(
      ".",
      "npm",
      "pack",
      "--silent",
      "--ignore-scripts",
      "--pack-destination",
      folder,
    );
    return join(folder, packed.split("\n").at(-1));
  },
  async "a git URL"(folder) {
    const repository = join(folder, "repository");
    await cp(".", repository, {
      recursive: true,
      filter: (path) => !["node_modules", "dist", ".git"].includes(basename(path)),
    });
    const git = (...args) =>
      run(repository, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args);
    await git("init");
    await git("add", "--all");
    await git("commit", "--no-verify", "--message", "All");
    return `git+${pathToFileURL(repository)}`;
  },
};

const PROJECT = {
  "package.json": JSON.stringify({ private: true, type: "module" }),
  "tsconfig.json": JSON.stringify({
    compilerOptions: {
      strict: true,
      noEmit: true,
      target: "ES2022",
      module: "ESNext",
      moduleResolution: "bundler",
      lib: ["ES2022", "DOM"],
      jsx: "react-jsx",
    },
  }),
  "index.html": '<!doctype html><div id="app"></div><script type="module" src="/main.tsx"></script>',
  "readme.ts": `const apiKey = "sk-example-key", log = "a line";
    export const results: unknown[] = [];
    ${examplesOf("README.md")[0].replace(/^(.*); \/\/ → .*$/gm, "results.push($1);")}`,
  "helper.tsx": examplesOf("docs/elements.md", "tsx")[0],
  "main.tsx": `import { StrictMode, useState } from "react";
    import { createRoot } from "react-dom/client";
    import { Helper } from "./helper";
    import { results } from "./readme";

    function App() {
      const [answer, setAnswer] = useState<string>();
      return <><Helper apiKey="sk-example-key" onAnswer={setAnswer} /><output>{[...results, answer].join()}</output></>;
    }
    createRoot(document.getElementById("app")!).render(<StrictMode><App /></StrictMode>);`,
};

test.for(Object.keys(SOURCES))(
  "from %s, the README's example and the element in React type-check and run under Vite",
  { timeout: 300_000 },
  async (source, { built }) => {
    const folder = await mkdtemp(join(tmpdir(), "tabloom-"));
    onTestFinished(() => rm(folder, { recursive: true, force: true }));
    const root = join(folder, "project");
    await mkdir(root);
    for (const [name, text] of Object.entries(PROJECT)) await writeFile(join(root, name), text);
    const others = [
      "react@19",
      "react-dom@19",
      "@types/react@19",
      "@types/react-dom@19",
      `typescript@${manifest.devDependencies.typescript}`,
    ];
    await run(
      root,
      "npm",
      "install",
      "--no-audit",
      "--no-fund",
      "--prefer-offline",
      await SOURCES[source](folder),
      ...others,
    );
    expect(await run(root, "npx", "tsc")).toBe("");

    const { aimock } = inject("urls");
    await built.context.addInitScript((aimock) => {
      const realFetch = fetch;
      globalThis.fetch = (url, init) =>
        realFetch(String(url).replace("https://api.anthropic.com", aimock), init);
    }, aimock);
    const local = { host: "127.0.0.1", port: 0 };
    const config = {
      root,
      configFile: false,
      logLevel: "error",
      server: { ...local, watch: null },
      preview: local,
    };
    await build(config);
    for (const start of [async () => (await createServer(config)).listen(), () => preview(config)]) {
      const server = await start();
      onTestFinished(() => server.close());
      const app = workbench(await built.context.newPage());
      await app.page.goto(server.resolvedUrls.local[0]);
      await app.press("Send");
      await expect.poll(() => app.page.locator("output").innerText(), { timeout: 30_000 }).toBe("42,7,42");
      await app.page.close();
    }
  },
);

test("both modules can be imported on a server", async () => {
  const code =
    'const [{ Flow }, { TabloomRun }] = [await import("tabloom"), await import("tabloom/elements")]; console.log(typeof Flow, typeof TabloomRun)';
  expect(await run(".", process.execPath, "--input-type=module", "--eval", code)).toBe("function function");
});

test("the package is well formed, and has source maps and the licences of what it bundles, in workers too", async () => {
  expect((await publint({ pack: false })).messages).toEqual([]);
  expect(JSON.parse(await readFile("dist/lib/elements.js.map", "utf8")).sources).toContain(
    "../../src/elements/run.ts",
  );
  const notices = await readFile("dist/lib/THIRD-PARTY-NOTICES.txt", "utf8");
  for (const text of [
    "preact ",
    "quickjs-emscripten-core ",
    "@cfworker/json-schema ",
    "Fabrice Bellard",
    "Apache License",
  ])
    expect(notices).toContain(text);
});

test("the custom-elements manifest lists what the element has", async ({ built }) => {
  const { declarations } = JSON.parse(await readFile(manifest.customElements, "utf8")).modules[0];
  expect(declarations.map(({ tagName }) => tagName)).toEqual(["tabloom-run", "tabloom-workbench"]);
  const actual = await (await built.open()).evaluate(async () =>
    Object.getOwnPropertyNames((await importUrl("/dist/lib/elements.js")).TabloomRun.prototype),
  );
  const names = (list) => list.map(({ name }) => name).sort();
  expect(names(declarations[0].members)).toEqual(
    actual.filter((name) => !/^(constructor|mount)$|Callback$/.test(name)).sort(),
  );
  expect(names(declarations[0].attributes)).toEqual(
    "cheap-model effort id instructions max-concurrency max-depth max-iters max-output-tokens origins query src store".split(
      " ",
    ),
  );
});
