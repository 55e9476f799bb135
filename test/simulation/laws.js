import { COST } from "./model.js";

const MODEL_FAULTS = [
  "model refuses",
  "model rejects the key",
  "model is limited for hours",
  "model will not take the prompt",
];
const STORE_FAULTS = ["write fails", "store is full"];
const TRANSIENT = ["model is busy", "stream breaks", "stream ends early"];

/** The faults that a failure of each code may quote. */
const CAUSES = {
  LLM_FAILED: [...MODEL_FAULTS, ...TRANSIENT],
  NODE_FAILED: ["tool fails"],
  TOOL_FAILED: ["tool fails", ...STORE_FAULTS],
  OUTPUT_WRITE_FAILED: STORE_FAULTS,
  EDGE_CONDITION_ERROR: STORE_FAULTS,
  STORAGE_FAILED: STORE_FAULTS,
};

/** A reply that is taken again costs nothing, and has no serial number. */
const serialOf = (event) =>
  ({ llm_output: event, call_ended: event.usage })[event.type]?.outputTokens || undefined;
const tokensOf = ({ inputTokens, outputTokens }) => inputTokens + outputTokens;
const unansweredIn = (run) =>
  run.events.reduce((sum, { type, usage }) => sum + (type === "tokens_spent" ? tokensOf(usage) : 0), 0);
/** What an agent is told of its budget, of failures and of how its calls ended. Faults change these, and nothing else. */
const NOTES =
  /\s*(The run has used \d+ of its .* finish soon\.|These calls (were|failed).*|\d+ of \d+ queries failed.*(\n- .*)+|\S+ answered without .*)| \(wording \d+\)/g;
/** A schedule with a small budget tells its agents so. */
const STATED_BUDGET = /may spend [\d,]+ tokens/;
/** The failures that the user has been shown, which leaves out one that a failed write hid at once. */
const haltsOf = (run) =>
  run.events
    .filter(({ type }) => type === "run_halted" || type === "run_resumed")
    .filter(({ failure }, index, all) => failure && !all[index + 1]?.failure)
    .map(({ failure }) => failure);
const chargesOf = (run) => run.events.filter(({ type }) => type === "action_charged").length;
export const receiptFor = (key) => `did(${key})`;

/** The outside world's own account of one schedule, and the promises that it holds the run to. */
export class Laws {
  /** Each is `[law, detail]`. */
  broken = [];
  /** The faults that have struck. */
  struck = [];
  /** Whether the nodes word their prompts differently each time. */
  isReworded = false;
  /** The run has gone on in another page or under another id, where no code of its nodes is alive. */
  wasInterrupted = false;
  /** What each of an agent's turns was asked. */
  prompts = new Map();
  /** Each start of a side effect along the present branch. */
  #starts = [];
  /** The queries that an edited cell had had answered. */
  #paidFor = new Set();
  #isEdited = false;
  #asked = [];
  #retries = 0;
  /** The count of retries when one was last made of a run whose failure was `OUTCOME_UNKNOWN`. */
  #retriedUnknown = 0;

  constructor(count, undisturbed) {
    this.count = count;
    this.undisturbed = undisturbed;
  }

  /** The keys of the side effects that have taken place, once for each time. */
  get effects() {
    return this.#starts.filter(({ fails }) => !fails).map(({ key }) => key);
  }

  #has(...kinds) {
    return this.struck.some(({ kind }) => kinds.includes(kind));
  }

  require(holds, law, detail) {
    if (!holds) this.broken.push([law, detail]);
  }

  /** Gives the serial number of the reply. */
  modelAsked(run, key, prompt, fault) {
    const earlier = this.#asked.findLast((call) => call.key === key);
    if (earlier) {
      const isKept = run.events.some((event) => this.#asked[serialOf(event) - 1]?.key === key);
      // Once a failed call has been made again, another prompt may be another question.
      const isNew =
        this.isReworded &&
        this.#has("tool fails", ...MODEL_FAULTS) &&
        run.events.some(({ redo }) => redo?.length > 1);
      this.require(!isKept || isNew, "a recorded reply is not asked for again", key);
      this.require(!this.#paidFor.has(key), "an edited cell does not pay again", key);
      this.count("model call made again, its reply not recorded");
    }
    const { tokens = Infinity } = run.settings.limits;
    this.require(tokensOf(run.usage) < tokens, "no model call starts past the budget", key);
    if (
      /\/\d$/.test(key) &&
      !this.#isEdited &&
      !this.#has("model refuses", "model will not take the prompt")
    ) {
      const text = prompt.join("\n").replace(NOTES, "").replace(STATED_BUDGET, "");
      const expected = this.undisturbed?.prompts.get(key) ?? text;
      this.require(
        text === expected,
        "an agent is told what it is told undisturbed",
        `${key}: ${text.slice(-300)}`,
      );
      this.prompts.set(key, text);
    }
    return this.#asked.push({ key, fault });
  }

  effectStarts(run, committed, { key, attempt, nodeId }, fails) {
    const { events } = run;
    const isIntent = (event) =>
      nodeId
        ? event.nodeId === nodeId && (event.type === "node_started" || event.type === "node_restarted")
        : event.sideEffect && event.args?.key === key && event.args.attempt === attempt;
    const name = `${key} attempt ${attempt ?? 0}`;
    const intent = (nodeId ? events.findIndex(isIntent) : events.findLastIndex(isIntent)) + 1;
    this.require(intent > 0 && intent <= committed, "an intent is on disk before its side effect", name);
    const last = this.#starts.findLast((start) => start.name === name);
    if (last) {
      const hasEnded = events.some((event) =>
        JSON.stringify(event.value ?? (event.effects ?? event).outputs)?.includes(receiptFor(key)),
      );
      // It needs to have failed, or to have failed the run as unknown.
      const isAskedFor = (last.fails ? this.#retries : this.#retriedUnknown) > last.retries;
      this.require(isAskedFor && !hasEnded, "no side effect starts twice", name);
      const told = this.#retriedUnknown > last.retries ? "of OUTCOME_UNKNOWN" : "of another failure";
      this.count(
        `${nodeId ? "node" : "tool"} started again by a retry ${last.fails ? "of its failure" : told}`,
      );
    }
    this.#starts.push({ name, key, fails, retries: this.#retries, intent: events.findLastIndex(isIntent) });
  }

  /** The user goes on with a run that comes from another. What it does not share has not happened along its branch. */
  forked(origin, run, kind) {
    this.wasInterrupted = true;
    const shared = run.events.findIndex((event, index) => event !== origin.events[index]);
    const isShared = ({ intent, key }) =>
      intent < (shared < 0 ? run.events.length : shared) ||
      JSON.stringify(run.events.slice(shared).filter(({ outputs }) => outputs)).includes(receiptFor(key));
    if (kind !== "import") this.#starts = this.#starts.filter(isShared);
    this.#paidFor.clear();
    if (kind !== "edit") return;
    this.#isEdited = true;
    const queries = origin.events
      .slice(shared)
      .filter(({ type, agentId }) => type === "call_ended" && agentId);
    this.#paidFor = new Set(queries.map((event) => this.#asked[serialOf(event) - 1]?.key));
  }

  retried({ code }) {
    this.#retries++;
    if (code === "OUTCOME_UNKNOWN") this.#retriedUnknown = this.#retries;
  }

  /** A drive has resolved. */
  rested(run, committed) {
    // A Flow's ceilings lower a limit again that was raised for a run of another id.
    const [tokens, actions] = ["tokens", "actions"].map((name) =>
      Math.max(
        ...run.events.flatMap(({ settings }) => (settings ? (settings.limits[name] ?? Infinity) : [])),
      ),
    );
    const spent = tokensOf(run.usage);
    const isStored = committed >= run.events.length || run.failure?.code === "STORAGE_FAILED";
    this.require(
      isStored,
      "a drive resolves once its events are stored",
      `${committed} of ${run.events.length}`,
    );
    this.require(spent - unansweredIn(run) < tokens + COST, "at most one call passes the budget", spent);
    this.require(chargesOf(run) <= actions, "no action passes the budget", chargesOf(run));
    const replies = run.events.filter((event) => serialOf(event) !== undefined);
    this.require(spent === replies.length * COST + unansweredIn(run), "each reply is counted once", spent);
  }

  reloaded(before, committed, after) {
    this.wasInterrupted = true;
    const [kept, found] = [before.slice(0, committed), after];
    const isSame = kept.length === committed && JSON.stringify(kept) === JSON.stringify(found);
    this.require(isSame, "just the committed events survive, unchanged", `${found.length} of ${committed}`);
  }

  failed(run) {
    const { code, message } = run.failure;
    const alike = haltsOf(run).filter((failure) => failure.code === code);
    const struck = (kind) => this.struck.filter((fault) => fault.kind === kind).length;
    const { tokens = Infinity, actions = Infinity } = run.settings.limits;
    const fits = {
      CANCELLED: () => alike.length <= struck("cancel"),
      ACTIVATION_DENIED: () =>
        /action/.test(message)
          ? chargesOf(run) >= actions
          : run.usage.inputTokens + run.usage.outputTokens >= tokens,
      // A side effect is cut off only by a stop, the page's end or a failed call inside it, and each start only once.
      OUTCOME_UNKNOWN: () =>
        (this.#has("cancel", ...MODEL_FAULTS) || this.wasInterrupted) && alike.length <= cutOffIn(run.events),
    };
    const quotesItsCause = () => {
      const fault = this.struck.find(({ label }) => message.includes(label));
      const isNew = alike.filter((failure) => failure.message.includes(fault?.label)).length === 1;
      return CAUSES[code]?.includes(fault?.kind) && isNew;
    };
    this.require((fits[code] ?? quotesItsCause)(), "a failure fits a fault", `${code}: ${message}`);
  }

  ended(run, outcome) {
    this.outcome = outcome;
    if (!this.undisturbed) return;
    const [found, expected] = [this, this.undisturbed].map((laws) =>
      JSON.stringify([laws.outcome, [...new Set(laws.effects)].sort()]),
    );
    const refusals = this.struck.filter(
      ({ kind }) => kind === "model refuses" || kind === "model will not take the prompt",
    );
    const { failedItems } = run;
    for (const { message } of failedItems)
      this.require(
        refusals.some(({ label }) => message.includes(label)),
        "only an item's own failure is a result",
        message,
      );
    // The code asks again for any query that fails, but for those of a batch.
    const isOfBatch = ({ message }) =>
      this.#asked.some(({ key, fault }) => /^n\d+[abc]:/.test(key) && message.includes(fault?.label));
    this.lacks = found !== expected && failedItems.some((item) => item.kind !== "query" || isOfBatch(item));
    this.require(
      found === expected || this.lacks,
      "the outcome is the undisturbed one, or lists what it lacks",
      `${found} for ${expected}`,
    );
    for (const [key, starts] of Map.groupBy(
      this.#starts.filter(({ fails }) => !fails),
      ({ key }) => key,
    ))
      this.require(new Set(starts.map(({ name }) => name)).size === 1, "a careful payment is made once", key);
  }
}

/** How many intents have no result, or none but that their outcome is unknown. */
function cutOffIn(events) {
  const open = new Set();
  let restarts = 0;
  for (const { type, id, scope, call, sideEffect, error } of events) {
    if (type === "node_started" && sideEffect) open.add(id);
    if (type === "node_restarted") restarts++;
    if (type === "node_ended") open.delete(scope);
    if (type === "call_started" && sideEffect) open.add(`${scope}/${call}`);
    if (type === "call_ended" && error?.code !== "OUTCOME_UNKNOWN") open.delete(`${scope}/${call}`);
  }
  return open.size + restarts;
}
