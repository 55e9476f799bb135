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
import type { Session } from "./session";

/** The options of every Flow whose runs are on screen. */
export const AS_SHOWN = { askUser: true, eagerChildren: true, cellMemoryMb: 1024 };

interface Notice {
  text: string;
  undo?(): void;
}

export type ListedRun = Pick<RunSummary, "id" | "origin" | "createdAt"> & { title?: string };

/** What shows runs and drives them: the workbench, or an element on someone else's page. */
export abstract class Bench {
  /** The runs that it is driving. */
  readonly live = signal<ReadonlyMap<string, Session>>(new Map());
  readonly notice = signal<Notice | undefined>(undefined);
  readonly settingsOpen = signal(false);
  /** Its own workers, so that it holds up no other, and can end them. */
  protected readonly runtime = quickJs();
  /** The Flows that have left a run at rest. Each keeps it, and so this bench, in memory for minutes. */
  readonly #resting = new Set<WeakRef<Flow>>();

  /** Whoever looks at a finished graph wants its result, more than how that came about. */
  readonly leadsWithResult: boolean = false;

  abstract readonly runs: ReadonlySignal<ListedRun[]>;
  abstract get store(): Store | undefined;
  /** The limits that a run may have without anyone being asked, where they are not the defaults. */
  abstract get limits(): Limits;
  abstract get agentLimits(): Pick<FlowOptions, "maxIters" | "childMaxIters" | "maxDepth">;
  /** Whether a person can do something about a failure in the settings. */
  abstract settingsMend(failure: Failure): boolean;
  abstract flowFor(run: Run): Flow;
  /** Resolves once there is all that a run needs to go on, or to false if a person has declined to give it. */
  abstract prepare(): Promise<boolean>;
  abstract load(id: string): Promise<Run>;
  abstract show(run: Run): Session;
  editGraphOf?(run: Run): Promise<void>;

  /** Does what a person asked for, and tells them if it fails. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      this.notice.value = { text: (error as Error).message };
    }
  }

  async open(id: string): Promise<void> {
    this.show(await this.load(id));
  }

  setLive(session: Session, isLive: boolean): void {
    const live = new Map(this.live.value);
    if (isLive) live.set(session.id, session);
    else live.delete(session.id);
    this.live.value = live;
  }

  noteResting(flow: Flow): void {
    for (const held of this.#resting) if ((held.deref() ?? flow) === flow) this.#resting.delete(held);
    this.#resting.add(new WeakRef(flow));
  }

  protected freeSandboxes(): void {
    for (const held of this.#resting) held.deref()?.dispose();
    this.#resting.clear();
  }

  /** Resolves once every run has stopped, and its last events are stored. */
  async stop(): Promise<void> {
    await Promise.all(Array.from(this.live.value.values(), (session) => session.stop()));
  }
}
