import { execFile } from "node:child_process";
import { cp, mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { build, createServer, preview } from "vite";
import { expect, inject, onTestFinished } from "vitest";
import manifest from "../../package.json";
import { test } from "../support/built-fixture.js";
import { examplesOf } from "../support/docs.js";
import { READINGS, readEachKind } from "../support/files/each-kind.js";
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
    import { readInput } from "tabloom";
    import { Helper } from "./helper";
    import { results } from "./readme";

    Object.assign(globalThis, { readInput });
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
      expect(await app.page.evaluate(readEachKind("readInput"))).toEqual(READINGS);
      await app.page.close();
    }
  },
);
