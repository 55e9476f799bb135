// Runs in the page. Each check starts a small run, and then says what it saw or throws.
import { Flow, lookUpModel } from "/dist/lib/tabloom.js";

const TIMEOUT_MS = 55_000;

const node = (type, config) => ({ nodes: [{ id: "n", type, config }] });

function require(condition, fault) {
  if (!condition) throw new Error(fault);
}

function resultOf(run) {
  require(!run.failure, run.failure?.message);
  return run.result() ?? run.reply;
}

function redSquare() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 64, height: 64 });
  Object.assign(canvas.getContext("2d"), { fillStyle: "red" }).fillRect(0, 0, 64, 64);
  return canvas.toDataURL();
}

const CHECKS = {
  async stream({ drive, updates }) {
    const text = resultOf(await drive(node("llmCall", { template: "Count from 1 to 30, with commas." })));
    const pieces = updates.filter(({ type }) => type === "token");
    require(text.includes("29"), `The reply was: ${text}`);
    require(pieces.length > 0, "No text was streamed.");
    return `The reply came in ${pieces.length} pieces.`;
  },

  async "tool loop"({ drive }) {
    const parameters = { type: "object", properties: { locker: { type: "integer" } }, required: ["locker"] };
    const run = ({ locker }) => (locker === 391 ? "The code is in locker 12." : "The code is 7305.");
    const tools = [{ name: "open_locker", description: "Gives the note in a locker.", parameters, run }];
    const content = "Open the locker whose number is 17 times 23, follow its note, and tell me the code.";
    const ended = await drive(node("prompt", { content, tools: ["open_locker"] }), { tools });
    require(resultOf(ended).includes("7305"), `The reply was: ${ended.reply}`);
    const rounds = ended.events.filter(({ type, value }) => type === "call_ended" && value?.toolCalls);
    const reasoned = rounds.filter(
      ({ value }) => value.reasoning || value.verbatim?.parts.some(({ type }) => type === "reasoning"),
    );
    return `Rounds of calls: ${rounds.length}. With reasoning: ${reasoned.length}.`;
  },

  async schema({ drive }) {
    const extractionSpec = [{ field: "city" }, { field: "nights", shape: "number" }];
    const run = await drive(
      node("prompt", { content: "A guest stays three nights in Lisbon.", extractionSpec }),
    );
    const text = resultOf(run);
    require(run.data.city === "Lisbon" && run.data.nights === 3, `The reply was: ${text}`);
    return JSON.stringify(run.data);
  },

  async image({ drive }) {
    const { nodes } = node("llmCall", { template: "What colour is this image? One word." });
    const graph = {
      nodes: [{ id: "c", type: "constant", config: { value: redSquare() } }, ...nodes],
      edges: [{ source: "c", sourceHandle: "value", target: "n", targetHandle: "image" }],
    };
    const text = resultOf(await drive(graph));
    require(/red/i.test(text), `It saw a red square as: ${text}`);
    return "It saw the red square.";
  },

  // A request that is refused costs nothing, so this one is far over any context. Each word is a token.
  async overflow({ drive, config }) {
    const isLocal = /^http:/.test(config.baseUrl);
    const { contextTokens = isLocal ? 200_000 : 2_000_000 } = config.contextTokens
      ? config
      : await lookUpModel(config);
    const run = await drive(node("llmCall", { template: `Say OK.${" and".repeat(1.5 * contextTokens)}` }));
    require(run.failure, "It took a prompt far over its context, and so must have cut it. Give its size as contextTokens.");
    require(run.failure.message.includes("too long"), run.failure.message);
    const { tokens } = run.settings.models?.default?.learnt ?? {};
    if (config.contextTokens) return "It was not sent, since it is over the given context.";
    return tokens
      ? `It was refused, with a limit of ${tokens} tokens.`
      : "It was refused, with no limit stated.";
  },
};

/** Gives a row of texts for each check. They run side by side. */
export function checkAll(config) {
  new Flow({ model: config });
  return Promise.all(
    Object.entries(CHECKS).map(async ([name, check]) => {
      const [updates, began] = [[], performance.now()];
      let run;
      async function drive(graph, options) {
        const flow = new Flow({
          model: config,
          limits: { timeoutMs: TIMEOUT_MS, tokens: 10_000_000 },
          ...options,
        });
        flow.subscribe((update) => updates.push(update));
        run = await flow.drive(flow.start(graph));
        return run;
      }
      const [result, detail] = await check({ drive, updates, config }).then(
        (said) => ["ok", said],
        ({ message }) => [
          "FAILED",
          message
            .replace(/^Node "n" failed: /, "")
            .replace(/\s+/g, " ")
            .slice(0, 300),
        ],
      );
      const seconds = ((performance.now() - began) / 1000).toFixed(1);
      const cost = run?.cost.dollars === undefined ? "unknown" : `$${run.cost.dollars.toFixed(4)}`;
      return [
        name,
        result,
        seconds,
        String(run ? run.usage.inputTokens + run.usage.outputTokens : 0),
        cost,
        detail,
      ];
    }),
  );
}
