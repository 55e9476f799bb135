import { exportRun, importRun } from "tabloom";
import { drawFaults } from "./faults.js";
import { Laws } from "./laws.js";
import { COST } from "./model.js";
import { Page } from "./page.js";
import { hash, randomFrom } from "./random.js";

/** Far more drives than any program needs, even a step at a time. */
const MAX_DRIVES = 600;
const SEPARATOR = "\n\n---\n\n";

const answerTo = ({ kind, args }) => kind === "approval" || hash(args);

/** One run of a program, with a user who answers, reloads and retries until it is complete. */
export class Schedule {
  isFull = false;
  /** How many events have been appended, over all pages. */
  clock = 0;
  trace = [];
  options = { askUser: true, maxDepth: 9 };
  #faults = [];
  #random;
  #page;
  #habits = {};
  #isStored = false;
  #wording = 0;
  /** What the user will do with the run besides driving it, each time that it rests. */
  #moves = [];

  /** Without `undisturbed`, which is such a schedule that has been played, nothing goes wrong. With `faults`, only they do. */
  constructor({ seed, program, disk, workers, count, undisturbed, faults }) {
    Object.assign(this, { program, disk, workers, count });
    this.laws = new Laws(count, undisturbed?.laws);
    this.#random = randomFrom("schedule", seed);
    const random = this.#random;
    this.options.maxConcurrency = undisturbed ? random.pick([1, 2, 3, 8]) : 8;
    if (!undisturbed) return;
    if (faults) {
      this.#faults = [...faults];
      this.#isStored = true;
      return;
    }
    this.#habits = { steps: random.oneIn(20), answersAtOnce: random.oneIn(2), dawdles: true };
    // Without a store no commit stands between a step and the next, and nothing outlasts the page.
    this.#isStored = !random.oneIn(8);
    this.#habits.rewords = this.laws.isReworded = random.oneIn(3);
    this.#moves = random.oneIn(3)
      ? random.list(1, 2, () => random.pick(["rewind", "rewind", "branch", "import", "edit"]))
      : [];
    if (!this.#isStored) this.#habits.steps = random.oneIn(2);
    this.#faults = drawFaults(random, undisturbed.size, this.#isStored);
    this.options.eagerChildren = random.oneIn(2);
    if (random.oneIn(6))
      this.options.limits = { tokens: COST * random.between(1, 5), actions: random.between(1, 4) };
  }

  /** How many events would survive a crash, where there can be one. */
  get committed() {
    return this.#isStored ? this.disk.committed : Infinity;
  }

  async play() {
    let run = await this.#open();
    for (let drives = 0; run.status !== "COMPLETED" || this.#moves.length > 0; drives++) {
      if (drives > 0 && (run.status === "COMPLETED" || this.#random.oneIn(2)))
        run = await this.#move(run.latest);
      if (run.status === "COMPLETED") continue;
      if (drives > MAX_DRIVES) throw new Error(`The run is still ${run.status} after ${drives} drives.`);
      const page = this.#page;
      run = await this.#advance(run).catch((error) => (page.isDead ? run : Promise.reject(error)));
      if (!page.isDead) {
        this.laws.rested(run, this.committed);
        this.#judge(run);
        if (this.#isStored && this.#random.oneIn(run.failure ? 4 : 12)) page.die();
      }
      if (this.#habits.steps) await this.latency();
      if (this.laws.broken.length > 0 && run.failure && !page.isDead) return;
      if (page.isDead) run = await this.#reload();
    }
    this.#faults = [];
    await this.#conclude(run);
  }

  /** Stops whatever is left of a schedule that has gone wrong. */
  abandon() {
    this.#page?.die();
  }

  nextWording() {
    return this.#habits.rewords ? this.#wording++ : 0;
  }

  saw(event, page) {
    this.clock++;
    const { id, type, agentId, nodeId, scope, call, name, args, error, failure, redo } = event;
    this.trace.push([
      id,
      type,
      agentId ?? nodeId,
      scope,
      call,
      name,
      args?.key,
      error?.message ?? error,
      failure?.message,
      redo,
    ]);
    if (type !== "call_asked" || !this.#habits.answersAtOnce) return;
    this.latency().then(() => {
      const { latest } = page.run;
      if (!page.isDead && latest.questions.includes(event)) latest.answer(event, answerTo(event));
    });
  }

  takeFault(boundary) {
    const index = this.#faults.findIndex((fault) => fault.boundary === boundary && fault.at <= this.clock);
    if (index < 0) return undefined;
    const [fault] = this.#faults.splice(index, 1);
    this.count(`fault: ${fault.kind}`);
    return this.strike(fault);
  }

  /** Gives the fault a label, which any failure that it causes must quote. */
  strike(fault) {
    const labelled = { ...fault, label: `fault #${this.laws.struck.length}#` };
    this.laws.struck.push(labelled);
    this.trace.push(["!!", labelled.label, fault.kind, fault.boundary]);
    return labelled;
  }

  /** How long the world takes to answer: no time, a few microtasks, or some tasks. */
  async latency() {
    const kind = this.#habits.dawdles ? this.#random.below(8) : 0;
    if (kind > 4) await new Promise((resolve) => setTimeout(resolve, (kind - 5) ** 3));
    else for (let left = kind * 4; left > 0; left--) await undefined;
  }

  async #open(id) {
    const store = this.#isStored ? await this.disk.open() : undefined;
    this.#page = new Page(this, store);
    const { flow } = this.#page;
    const start = () => flow.start(this.program.task, { inputs: { value: "start" } });
    if (id) await store.whenIdle(id);
    const notFound = (error) => (error.code === "RUN_NOT_FOUND" ? undefined : Promise.reject(error));
    this.loaded = id && (await store.load(id).catch(notFound));
    this.#page.run = this.loaded ?? start();
    return this.#page.run;
  }

  async #reload() {
    const { flow, run: old } = this.#page;
    flow.dispose();
    await this.disk.idle();
    this.isFull = false;
    const run = await this.#open(old.id);
    this.trace.push(["!!", "reloaded", this.disk.committed]);
    this.count("reloads");
    this.laws.reloaded(old.latest.events, this.disk.committed, this.loaded?.events ?? []);
    this.#judge(run);
    return run;
  }

  /** Goes on with another run that comes from this one. The world is as it was at the fork, for that branch. */
  async #move(run) {
    const kind = this.#moves.shift();
    const cell = run.events.findLast(({ type, agentId }) => type === "exec_action" && agentId === "root");
    const moves = {
      branch: () => run.branch(),
      import: async () => importRun(await exportRun(run)),
      // Records do not rewind, so a second write would show in the outcome.
      rewind: () => !this.#hasRecords && run.at(this.#random.below(run.steps + 1)).branch(),
      edit: () => cell && run.replace(cell, { type: "exec_action", code: `${cell.code}\n// Edited.` }),
    };
    const next = await moves[kind]?.();
    if (!next) return run;
    this.count(`move: ${kind}`);
    this.trace.push(["!!", kind, next.events.length]);
    this.laws.forked(run, next, kind);
    this.#page.run = next;
    if (!this.#isStored) return next;
    const { onBoundary } = this.disk;
    this.disk.onBoundary = undefined;
    await this.disk.store.save(next);
    Object.assign(this.disk, { onBoundary, committed: next.events.length });
    return next;
  }

  get #hasRecords() {
    return JSON.stringify([this.program.task, this.program.graphs]).includes('"prompt"');
  }

  #judge(run) {
    if (run.failure) this.laws.failed(run);
  }

  async #advance(view) {
    const { flow } = this.#page;
    const options = { signal: this.#page.newSignal() };
    let run = view.latest;
    const late = run.events.slice(view.events.length).filter(({ type }) => type !== "call_answered");
    this.laws.require(late.length === 0, "nothing moves between drives", late[0]?.type);
    if (run.failure) {
      this.count(`failure: ${run.failure.code}`);
      this.laws.retried(run.failure);
      this.isFull = false;
      if (run.failure.code !== "ACTIVATION_DENIED") return flow.retry(run, options);
      const { tokens, actions } = this.options.limits;
      this.options.limits = { tokens: tokens * 3, actions: actions * 3 };
      return flow.retry(run, { ...options, limits: this.options.limits });
    }
    if (run.status === "WAITING") {
      const [question] = run.questions;
      const turn = run.events.filter(({ type }) => type === "user_message").length;
      if (!question) return flow.send(run, `task:turn:${turn}:user${turn}`, options);
      run = run.answer(question, answerTo(question));
    }
    return this.#habits.steps ? flow.step(run, options) : flow.drive(run, options);
  }

  async #conclude(run) {
    const { flow } = this.#page;
    const { kind } = this.program;
    const records = this.#hasRecords ? await flow.records.list() : [];
    const memory = kind === "agent" ? {} : flow.inspect(run);
    this.size = run.events.filter(
      ({ type }) => !/parked|waiting|clock|supervising|resume|queries/.test(type),
    ).length;
    this.laws.ended(run, {
      result: run.result(),
      replies: run.events.filter(({ type }) => type === "turn_ended").map(({ reply }) => reply),
      files: [...run.files].sort(),
      // The firings of a map append side by side.
      records: records.map(({ loc, content = "" }) => [loc, content.split(SEPARATOR).sort()]).sort(),
      nodes: Object.entries(memory.nodes ?? {}).sort(),
      context: memory.context,
    });
    if (kind === "agent" && !this.laws.lacks && this.#habits.dawdles && this.#random.oneIn(4)) {
      const deaths = this.workers.deaths;
      const variables = await flow
        .variables(run)
        .catch((error) => (this.workers.deaths > deaths ? undefined : Promise.reject(error)));
      const { preview } = variables?.find(({ name }) => name === "value") ?? {};
      this.laws.require(
        !variables || preview.includes(run.result()),
        "variables come back by replay",
        preview,
      );
    }
    flow.dispose();
    if (this.#isStored) await this.disk.wipe();
  }
}
