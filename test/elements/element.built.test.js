import { readFileSync } from "node:fs";
import { describe, expect, inject } from "vitest";
import { test } from "../support/built-fixture.js";
import { hostSite } from "../support/host-page.js";
import { TALK, workbench } from "../support/workbench.js";

const example = (name) => readFileSync(`src/ui/examples/${name}.json`, "utf8");
const SCRIPTED = readFileSync("test/support/scripted.js", "utf8");

/** In the page, `element` is the first `<tabloom-run>`, and `heard` the events that have bubbled to the document. */
async function visit(built, body = "<tabloom-run></tabloom-run>", { files, ...options } = {}) {
  const site = await hostSite(body, { ...options, files: { "scripted.js": SCRIPTED, ...files } });
  const page = await built.context.newPage();
  await page.addInitScript(() => {
    globalThis.heard = [];
    for (const name of ["start", "wait", "finish", "error"])
      document.addEventListener(`tabloom-${name}`, ({ detail }) => heard.push([name, detail.run?.status]));
  });
  await page.goto(site.url);
  await page.evaluate(async () => {
    Object.assign(globalThis, await importUrl("/scripted.js"), {
      element: document.querySelector("tabloom-run"),
    });
  });
  return { ...workbench(page), site };
}

async function giveKey({ page, press }, baseUrl, key) {
  await page.getByLabel("Provider").selectOption("openai-compatible");
  await page.getByLabel("Base URL").fill(baseUrl);
  await page.getByLabel("Model", { exact: true }).fill("test-model");
  await page.getByLabel("API key").fill(key);
  await press("Use this model");
}

describe("on a plain page of another origin, under a strict policy", () => {
  test.for(["lib/elements.js", "site/elements.js"])(
    "%s runs an agent with a key that it keeps only in memory",
    async (script, { built }) => {
      const { strict } = inject("urls");
      const name = crypto.randomUUID();
      const app = await visit(built, '<tabloom-run query="What is six times seven?"></tabloom-run>', {
        endpoint: strict,
        script,
      });
      await app.press("Send");
      await giveKey(app, `${strict}/${name}/ok/v1`, "sk-visitor-key");
      expect(await app.answer()).toBe("42");

      const [{ headers }] = await (await fetch(`${strict}/log/${name}`)).json();
      expect(headers.authorization).toBe("Bearer sk-visitor-key");
      const kept = await app.page.evaluate(async () => ({
        heard,
        stored: [
          localStorage.length,
          sessionStorage.length,
          document.cookie,
          await indexedDB.databases(),
          await navigator.serviceWorker.getRegistrations(),
        ],
        text:
          element.shadowRoot.innerHTML +
          element.outerHTML +
          JSON.stringify([element.run.events, element.model]),
      }));
      expect(kept.heard).toEqual([
        ["start", "RUNNING"],
        ["finish", "COMPLETED"],
      ]);
      expect(kept.stored).toEqual([0, 0, "", [], []]);
      expect(kept.text).not.toContain("sk-visitor-key");
    },
  );

  test("a visitor who gives no key keeps their task", async ({ built }) => {
    const app = await visit(built);
    await app.page.getByLabel("Task").fill("My task");
    await app.press("Send");
    await app.press("Cancel");
    expect(await app.page.getByLabel("Task").inputValue()).toBe("My task");
  });

  test("a conversation can be held from the keyboard alone", async ({ built }) => {
    const { page } = await visit(built);
    await page.evaluate(
      (graph) => Object.assign(element, { graph, model: ({ messages }) => `Re: ${messages.at(-1).content}` }),
      TALK,
    );
    await page.getByLabel("Message").focus();
    for (const text of ["one", "two"]) {
      await page.keyboard.type(`${text}\n`);
      await page.getByText(`Re: ${text}`).waitFor();
      await page.getByRole("status").getByText("Waiting for you").waitFor();
    }
    expect(await page.evaluate(() => heard.map(String))).toEqual([
      "start,RUNNING",
      "wait,WAITING",
      "start,RUNNING",
      "wait,WAITING",
    ]);
  });

  test("the host styles it by variables, parts and its colour scheme, and by nothing else", async ({
    built,
  }) => {
    const css =
      "main { text-align: center; color: red; color-scheme: dark } button { display: none } tabloom-run { --tabloom-accent: rgb(1, 2, 3) } ::part(start) { gap: 33px }";
    const app = await visit(built, '<link rel="stylesheet" href="/host.css"><tabloom-run></tabloom-run>', {
      files: { "host.css": css },
    });
    const style = await app.button("Send").evaluate((button) => {
      const { gap, textAlign, color } = getComputedStyle(button.form);
      return [getComputedStyle(button).backgroundColor, gap, textAlign, color];
    });
    expect(style).toEqual(["rgb(1, 2, 3)", "33px", "start", "rgb(228, 232, 230)"]);
  });
});

describe("src", () => {
  test("a graph waits for the visitor, and takes what they type", async ({ built }) => {
    const graph = {
      nodes: [
        { id: "in", type: "graphIn", config: { portName: "city" } },
        { id: "out", type: "graphOut" },
      ],
      edges: [{ source: "in", sourceHandle: "value", target: "out", targetHandle: "value" }],
    };
    const app = await visit(built, '<tabloom-run src="/graph.json"></tabloom-run>', {
      files: { "graph.json": `\ufeff${JSON.stringify(graph)}` },
    });
    await app.page.getByLabel("city").fill("Oslo");
    expect(await app.page.evaluate(() => element.run)).toBeUndefined();
    await app.press("Run");
    expect(JSON.parse(await app.answer())).toEqual({ output: "Oslo" });
    expect(await app.page.evaluate(async () => (await element.start("Lima")).result())).toEqual({
      output: "Lima",
    });
  });

  test("a scripted conversation needs no key", async ({ built }) => {
    const messages = JSON.parse(example("quote")).example_messages;
    const app = await visit(built, '<tabloom-run src="/quote.json"></tabloom-run>', {
      files: { "quote.json": example("quote") },
    });
    const statuses = await app.page.evaluate(
      (texts) => Promise.all(texts.map(async (text) => (await element.send(text)).status)),
      messages,
    );
    expect(statuses).toEqual([...messages.slice(1).map(() => "WAITING"), "COMPLETED"]);
    await app.page.getByText("The conversation has ended").waitFor();
  });

  test("an exported run plays back with no key, and branches with the visitor's", async ({ built }) => {
    const { strict } = inject("urls");
    const zip = await (await built.open()).evaluate(async () => {
      const { Flow, exportRun, scripted } = await load();
      const flow = new Flow({ model: scripted(["print('first look')", "done('recorded')"]) });
      return [...(await (await exportRun(await flow.drive(flow.start("An old task")))).bytes())];
    });
    const app = await visit(built, '<tabloom-run src="/run"></tabloom-run>', {
      files: { run: Buffer.from(zip) },
      endpoint: strict,
    });
    expect(await app.answer()).toBe("recorded");
    await app.page.getByLabel("Timeline").fill("2");
    await app.page.locator(".entry.answer").waitFor({ state: "detached" });
    await app.press("Branch from here");
    await app.press("Continue");
    await giveKey(app, `${strict}/${crypto.randomUUID()}/ok/v1`, "");
    expect(await app.answer()).toBe("42");
    await app.press("Compare");
    await app.page.getByRole("region", { name: "The other run" }).getByText("recorded").first().waitFor();
  });

  test.for([
    ["/missing.json", "status 404"],
    ["/scripted.js", "not valid JSON"],
  ])("%s says what is wrong, and is fetched again for a start", async ([src, cause], { built }) => {
    const app = await visit(built, `<tabloom-run src="${src}"></tabloom-run>`);
    expect(await app.alert()).toContain(cause);
    expect(await app.page.evaluate(() => element.start().catch((error) => error.message))).toContain(cause);
    expect(await app.page.evaluate(() => heard.map(([name]) => name))).toEqual(["error", "error"]);

    await app.page.route(`**${src}`, (route) => route.fulfill({ json: { nodes: [] } }));
    expect(await app.page.evaluate(async () => (await element.start()).status)).toBe("COMPLETED");
  });

  test("limits above the defaults wait for the visitor's word", async ({ built }) => {
    const graph = { limits: { tokens: 1e9 }, nodes: [{ id: "one", type: "constant" }] };
    const app = await visit(built, '<tabloom-run src="/graph.json"></tabloom-run>', {
      files: { "graph.json": JSON.stringify(graph) },
    });
    const started = app.page.evaluate(async () => (await element.start()).status);
    await app.button("Allow and run").waitFor();
    expect(await app.page.evaluate(() => element.run.steps)).toBe(0);
    await app.press("Allow and run");
    expect(await started).toBe("COMPLETED");
  });
});

describe("a host's script", () => {
  test("sets properties before the element is defined", async ({ built }) => {
    const { page, site } = await visit(built, undefined, { script: "" });
    const result = await page.evaluate(async (url) => {
      const tools = [{ name: "twice", description: "", run: ({ n }) => 2 * n }];
      Object.assign(element, {
        model: scripted(["done(await twice(INPUTS))"]),
        tools,
        inputs: { n: 21 },
        query: "Double it.",
      });
      await importUrl(`${url}/lib/elements.js`);
      const run = await element.start();
      return [run.result(), run.agents[0].query, Object.keys(element)];
    }, site.tabloom);
    expect(result).toEqual([42, "Double it.", []]);
  });

  test("stops a run, starts another in its place, and goes on with a follow-up", async ({ built }) => {
    const { page } = await visit(built);
    const outcomes = await page.evaluate(async () => {
      const hangs = () =>
        new Promise((asked) => {
          element.model = () => new Promise(() => asked());
        });
      const unstarted = element.start("zero");
      element.stop();
      const [asked, stopped] = [hangs(), element.start("one")];
      await asked;
      await element.stop();
      const [askedAgain, replaced] = [hangs(), element.start("two")];
      await askedAgain;
      element.model = scripted(["var n = 1; done(n)", "done(n + 1)"]);
      const runs = await Promise.all([
        unstarted,
        stopped,
        replaced,
        element.start("three"),
        element.send("And then?"),
      ]);
      return runs.map((run) => run.result() ?? run.status);
    });
    expect(outcomes).toEqual(["CANCELLED", "CANCELLED", "CANCELLED", 1, 2]);
  });

  test("has two elements that know nothing of each other, and removing them ends their workers", async ({
    built,
  }) => {
    const { page } = await visit(built, "<tabloom-run></tabloom-run><tabloom-run></tabloom-run>");
    const result = await page.evaluate(async () => {
      const other = element.nextElementSibling;
      [element.model, other.model] = [scripted(["for (;;);"]), scripted(["done(await ask_user('Who?'))"])];
      globalThis.stuck = element.start("Spin.");
      return (await other.start("Ask.")).status;
    });
    expect(result).toBe("WAITING");
    await expect.poll(() => page.workers().length).toBe(2);
    const status = await page.evaluate(async () => {
      globalThis.other = element.nextElementSibling;
      document.querySelector("main").replaceChildren();
      return (await stuck).status;
    });
    expect(status).toBe("CANCELLED");
    // An idle worker would end by itself only after ten seconds.
    await expect.poll(() => page.workers().length, { timeout: 8000 }).toBe(0);
    expect(
      await page.evaluate(async () => (await document.body.appendChild(other).send("Ada")).result()),
    ).toBe("Ada");
  });

  test("shares a store between elements, each of which gets back its own run, or none once it has started afresh", async ({
    built,
  }) => {
    const app = await visit(
      built,
      ["A", "B", "C"].map((query) => `<tabloom-run store="s" query="${query}"></tabloom-run>`).join(""),
    );
    await app.page.evaluate(async () => {
      for (const one of document.querySelectorAll("tabloom-run"))
        await Object.assign(one, { model: scripted(["done()"]), tools: null }).start();
    });
    await app.press("Start afresh");
    await app.page.reload();
    await app.page.getByLabel("Task").waitFor();
    await expect.poll(() => app.page.locator("tabloom-run h1").allInnerTexts()).toEqual(["A", "B"]);
  });

  test("whose own model fails does not have the visitor asked for a key", async ({ built }) => {
    const app = await visit(built);
    await app.page.evaluate(() =>
      Object.assign(element, { model: () => Promise.reject(new Error("Down.")) }).start("q"),
    );
    expect([await app.alert(), await app.button("Open settings").count()]).toEqual([
      expect.stringContaining("Down."),
      0,
    ]);
  });

  test("keeps runs across a reload, with a store", async ({ built }) => {
    const app = await visit(built, '<tabloom-run store="mine"></tabloom-run>');
    await app.page.evaluate(() =>
      Object.assign(element, { model: scripted(["done(6 * await ask_user('Times?'))"]) }).start("Multiply."),
    );
    await app.page.reload();
    await app.page.getByLabel("Your answer").fill("7");
    await app.page.evaluate(() => {
      document.querySelector("tabloom-run").model = () => "unused";
    });
    await app.press("Answer");
    expect(await app.answer()).toBe("42");
  });
});

describe("in mid-stream", () => {
  /** A conversation whose second reply comes as `emit` and `end` say. */
  async function streaming(built) {
    const app = await visit(built);
    await app.page.evaluate(async (graph) => {
      globalThis.calls = 0;
      const model = ({ onToken }) =>
        ++calls === 1
          ? "An earlier paragraph.\n\n".repeat(60)
          : new Promise((end) => Object.assign(globalThis, { emit: onToken, end }));
      globalThis.properties = () => ({
        graph: structuredClone(graph),
        model: (request) => model(request),
        inputs: { a: 1 },
        tools: [],
        query: "Hello",
      });
      await Object.assign(element, properties()).start();
      globalThis.turn = element.send("Go on.");
    }, TALK);
    await app.page.waitForFunction(() => globalThis.emit);
    await app.page.getByText("Thinking…").waitFor();
    return app;
  }

  test("setting equal properties again, or moving the element, keeps the run and the typed draft", async ({
    built,
  }) => {
    const { page } = await streaming(built);
    await page.getByLabel("Message", { exact: true }).fill("half a thought");
    const outcome = await page.evaluate(async () => {
      const { id } = element.run;
      emit("The first half");
      Object.assign(element, properties());
      element.remove();
      await null;
      document.body.append(element);
      await new Promise((resolve) => setTimeout(resolve, 50));
      end("The first half and the second.");
      const run = await turn;
      return [run.id === id, element.run.id === id, run.reply, calls];
    });
    expect(outcome).toEqual([true, true, "The first half and the second.", 2]);
    await page.getByText("The first half and the second.").waitFor();
    expect(await page.getByLabel("Message", { exact: true }).inputValue()).toBe("half a thought");
  });

  test("a reader who scrolls up and selects text during 1,000 chunks keeps both", async ({ built }) => {
    const { page } = await streaming(built);
    await page.locator(".scroll").hover();
    await page.mouse.wheel(0, -600);
    await page
      .getByText("An earlier paragraph.")
      .nth(30)
      .dblclick({ position: { x: 35, y: 8 } });
    const place = () =>
      page.locator(".scroll").evaluate((list) => [list.scrollTop, String(getSelection()).trim()]);
    const before = await place();
    await page.evaluate(async () => {
      for (let chunk = 0; chunk < 1000; chunk++) {
        emit(`word${chunk}${chunk % 10 ? " " : "\n\n"}`);
        if (chunk % 20 === 0) await new Promise(requestAnimationFrame);
      }
    });
    await page.getByText("word999").waitFor({ state: "attached" });
    await page.evaluate(async () => {
      end("All said.\n\n".repeat(100));
      await turn;
    });
    await page.getByText("All said.").first().waitFor({ state: "attached" });
    expect(await place()).toEqual([before[0], "earlier"]);
  });
});

test("a message from a listed origin starts a run and is answered, and one from any other is not heard", async ({
  built,
}) => {
  const opener = await built.open();
  const site = await hostSite(
    `<tabloom-run id="helper" origins="https://example.com ${built.url}/"></tabloom-run>`,
    { files: { "scripted.js": SCRIPTED } },
  );
  const [page] = await Promise.all([
    opener.waitForEvent("popup"),
    opener.evaluate((url) => {
      globalThis.target = open(url);
    }, site.url),
  ]);
  await page.getByLabel("Task").waitFor();
  await page.evaluate(async () => {
    globalThis.model = (await importUrl("/scripted.js")).scripted(["done([INPUTS.n, INPUTS.user])"]);
    Object.assign(document.querySelector("tabloom-run"), { model, inputs: { user: "host" } });
    postMessage({ type: "tabloom-start", query: "From an origin that is not listed." });
  });
  const answers = await opener.evaluate(
    (origin) =>
      new Promise((resolve) => {
        const answers = [];
        addEventListener("message", ({ data }) => answers.push(data) === 3 && resolve(answers));
        const post = (message) => target.postMessage({ type: "tabloom-start", ...message }, origin);
        post({ id: 0, query: "For another element.", target: "other" });
        post({ id: 1, query: "First.", inputs: { n: 1, user: "sender" } });
        post({ id: 2, query: "Second.", inputs: { n: 2 }, target: "helper" });
        post({ id: 3, query: { nodes: [] } });
      }),
    site.url,
  );
  const run = { type: "tabloom-outcome", runId: expect.any(String), status: "COMPLETED" };
  expect(answers).toMatchObject([
    { ...run, id: 1, result: [1, "host"] },
    { ...run, id: 2, result: [2, "host"] },
    { id: 3, status: "FAILED", failure: { message: "A query must be text." } },
  ]);
  expect(await page.evaluate(() => model.requests.length)).toBe(2);
});

test("two workbenches on a host's page keep apart, and leave its URL, keys and styles alone", async ({
  built,
}) => {
  const { page } = await visit(
    built,
    '<input aria-label="Host field"><tabloom-workbench store="a"></tabloom-workbench><tabloom-workbench store="b"></tabloom-workbench>',
  );
  const [first, second] = [0, 1].map((index) => page.locator("tabloom-workbench").nth(index));
  await first.getByRole("button", { name: "Support triage" }).click();
  await first.getByRole("status").filter({ hasText: "Completed" }).waitFor();
  await first.getByRole("button", { name: "Edit graph" }).click();
  const nodes = first.locator(".react-flow__node");
  await nodes.first().click();
  const count = await nodes.count();

  await page.getByLabel("Host field").click();
  await page.keyboard.type("a b!");
  await page.keyboard.press("Backspace");
  expect([await page.getByLabel("Host field").inputValue(), await nodes.count()]).toEqual(["a b", count]);
  expect(await second.getByRole("navigation", { name: "Past runs" }).getByRole("listitem").count()).toBe(0);
  const host = await page.evaluate(() => [
    location.hash,
    history.length,
    document.styleSheets.length + document.adoptedStyleSheets.length,
  ]);
  expect(host).toEqual(["", 2, 0]);
});
