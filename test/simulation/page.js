import { Flow, SandboxLost } from "tabloom";
import { nodeTypesOf, toolsOf } from "./cast.js";
import { receiptFor } from "./laws.js";
import { scriptedModel } from "./model.js";
import { hash } from "./random.js";

const never = () => new Promise(() => {});

/** One life of a tab: a Flow, with every way out of it passing a boundary at which a fault may strike. */
export class Page {
  isDead = false;
  /** Any view of the run. */
  run;
  #schedule;
  #limit = { left: 0 };
  #controller = new AbortController();

  constructor(schedule, store) {
    const { program, options, disk } = schedule;
    this.#schedule = schedule;
    this.flow = new Flow({
      ...options,
      store,
      model: scriptedModel(program, this),
      tools: toolsOf(program, this),
      nodeTypes: nodeTypesOf(this),
      runtime: { open: (agent) => this.#watched(schedule.workers.runtime.open(agent)) },
    });
    this.flow.subscribe(({ type, event }) => {
      if (type !== "event" || this.isDead) return;
      schedule.saw(event, this);
      this.#pass("event");
    });
    disk.onBoundary = (boundary) => this.#onDisk(boundary);
  }

  get wording() {
    return this.#schedule.nextWording();
  }

  /** For the next drive. */
  newSignal() {
    this.#controller = new AbortController();
    return this.#controller.signal;
  }

  /** From now on nothing of this page reaches the disk or the world. The abort only has it let go of its lock. */
  die() {
    if (this.isDead) return;
    this.isDead = true;
    this.#schedule.disk.cutOff();
    queueMicrotask(() => this.#controller.abort());
  }

  async askModel(key, prompt) {
    if (this.isDead) return never();
    const { latest } = this.run;
    const fault = this.#limit.left-- > 0 ? this.#limit : this.#pass("model");
    // It refuses more calls in a row than any fixed number of retries would get past.
    if (fault?.kind === "model is limited for a while")
      this.#limit = Object.assign(fault, { left: fault.left ?? 12 });
    const serial = this.#schedule.laws.modelAsked(latest, key, prompt, fault);
    return this.#answer({ serial, fault });
  }

  async cause(effect) {
    if (this.isDead) return never();
    const { laws, committed } = this.#schedule;
    const { latest } = this.run;
    const fault = effect.cannotFail ? undefined : this.#pass("effect");
    laws.effectStarts(latest, committed, effect, fault !== undefined);
    return this.#answer(receiptFor(effect.key), fault);
  }

  hasCaused(key) {
    return this.#answer(this.#schedule.laws.effects.includes(key));
  }

  look(key) {
    return this.#answer(hash(key), this.#pass("effect"));
  }

  async #answer(value, fault) {
    await this.#schedule.latency();
    this.#pass("return");
    if (this.isDead) return never();
    if (fault) throw new Error(fault.label);
    return value;
  }

  /** Lets the faults that are due strike. Gives the one, if any, that the boundary itself must act out. */
  #pass(boundary) {
    const { workers } = this.#schedule;
    const actions = {
      crash: () => this.die(),
      cancel: () => this.#controller.abort(),
      pause: () => this.flow.pause(this.run),
      "worker dies": () => workers.kill(),
    };
    while (!this.isDead) {
      const fault = this.#schedule.takeFault(boundary);
      if (!actions[fault?.kind]) return fault;
      const strike = (left) =>
        left > 0 ? queueMicrotask(() => strike(left - 1)) : this.isDead || actions[fault.kind]();
      strike(fault.microtasks);
    }
  }

  #onDisk(boundary) {
    const schedule = this.#schedule;
    const fault =
      this.#pass(boundary) ??
      (boundary === "write" && schedule.isFull && schedule.strike({ kind: "store is full", microtasks: 1 }));
    if (!fault) return undefined;
    schedule.isFull ||= fault.kind === "store is full";
    const error = new DOMException(fault.label, schedule.isFull ? "QuotaExceededError" : "UnknownError");
    return { error, isLate: fault.microtasks > 0 };
  }

  #watched(sandbox) {
    const { workers, count } = this.#schedule;
    const counted = (checkpoint) => ({
      open: () => {
        const opened = checkpoint.open();
        if (opened) count("sandbox begun from a checkpoint");
        return opened && this.#watched(opened);
      },
    });
    return {
      run: async (slices) => {
        const running = sandbox.run(slices);
        const fault = this.#pass("slice");
        if (fault?.kind === "worker is slow") workers.delayNext();
        const all = await running;
        if (fault?.kind === "sandbox is lost") throw new SandboxLost();
        return all.map((progress) => ({
          ...progress,
          checkpoint: progress.checkpoint && counted(progress.checkpoint),
        }));
      },
      close: () => sandbox.close(),
    };
  }
}
