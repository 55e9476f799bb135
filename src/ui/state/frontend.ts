import { type ReadonlySignal, signal } from "@preact/signals";
import {
  type Failure,
  type Flow,
  type FlowOptions,
  type Limits,
  quickJs,
  type Run,
  type RunSummary,
  type Store,
} from "../../index";
import type { FileBox } from "../attachments/dropping";
import { Viewer } from "../workspace/viewing";

const PATIENCE_MS = 400;

/** The options of every Flow whose runs are on screen. */
export const FRONTEND_OPTIONS = { askUser: true, eagerChildren: true, cellMemoryMb: 1024 };

/** A message for the person, shown as a toast. */
export interface Notice {
  text: string;
  undo?(): void;
}

export type ListedRun = Pick<RunSummary, "id" | "origin" | "createdAt"> & { title?: string };

export type OwnAgentLimits = Pick<FlowOptions, "maxIters" | "childMaxIters" | "maxDepth">;

/**
 * What shows runs and supplies their Flows: the `Workbench`, or the `Widget` on someone else's page. The views of a run
 * are written against this class, so they serve both. `Open` is `OpenRun`, which imports this file.
 */
export abstract class Frontend<Open extends { id: string; stop(): Promise<void> }> {
  /** The runs that it is driving, by id. */
  readonly live = signal<ReadonlyMap<string, Open>>(new Map());
  readonly notice = signal<Notice | undefined>(undefined);
  readonly settingsOpen = signal(false);
  readonly viewer = new Viewer();
  /** What on screen takes the files that are dropped or pasted, if anything does. */
  fileBox?: FileBox;
  /** Each frontend has its own workers, so that it holds up no other one on the page, and can end them when it closes. */
  protected readonly runtime = quickJs();
  /**
   * The Flows whose last run stopped short of its end. Such a Flow keeps the run's sandboxes for minutes in case it
   * goes on, and with them this frontend, unless `freeSandboxes` is called.
   */
  readonly #resting = new Set<WeakRef<Flow>>();

  /** Whether a finished graph opens on its result, and not on its nodes. */
  readonly leadsWithResult: boolean = false;

  abstract readonly runs: ReadonlySignal<ListedRun[]>;
  abstract get store(): Store | undefined;
  /** The person's or the host page's own limits. A run that asks for more than these and the defaults needs consent. */
  abstract get limits(): Limits;
  abstract get agentLimits(): OwnAgentLimits;
  /** Whether a person can do something about a failure in the settings. */
  abstract canFixInSettings(failure: Failure): boolean;
  abstract flowFor(run: Run): Flow;
  /** Waits for what a run needs, such as a key or an MCP server. Gives false if the person declines to supply it. */
  abstract prepare(): Promise<boolean>;
  abstract load(id: string): Promise<Run>;
  /** Puts a run on screen. */
  abstract show(run: Run): Open;
  /** Opens a run's graph in the editor, if this frontend has one. */
  editGraphOf?(run: Run): Promise<void>;

  notify(text: string): void {
    this.notice.value = { text };
  }

  /** Says what is being done, if it takes long enough for a person to wonder. */
  async announce<Result>(text: string, work: () => Promise<Result>): Promise<Result> {
    const notice = { text };
    const timer = setTimeout(() => {
      this.notice.value = notice;
    }, PATIENCE_MS);
    try {
      return await work();
    } finally {
      clearTimeout(timer);
      if (this.notice.value === notice) this.notice.value = undefined;
    }
  }

  /** Does what a person asked for, and tells them if it fails. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.notify((error as Error).message);
    }
  }

  async open(id: string): Promise<void> {
    this.show(await this.load(id));
  }

  setLive(openRun: Open, isLive: boolean): void {
    const live = new Map(this.live.value);
    if (isLive) live.set(openRun.id, openRun);
    else live.delete(openRun.id);
    this.live.value = live;
  }

  noteResting(flow: Flow): void {
    for (const reference of this.#resting) {
      const held = reference.deref();
      if (!held || held === flow) this.#resting.delete(reference);
    }
    this.#resting.add(new WeakRef(flow));
  }

  freeSandboxes(): void {
    for (const reference of this.#resting) reference.deref()?.dispose();
    this.#resting.clear();
  }

  /** Resolves once every run has stopped, and its last events are stored. */
  async stop(): Promise<void> {
    await Promise.all(Array.from(this.live.value.values(), (openRun) => openRun.stop()));
  }
}
