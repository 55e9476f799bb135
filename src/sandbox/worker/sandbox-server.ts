import { type Line, LineCodec, pagesOf } from "../../base/packing/lines";
import { type Progress, type SandboxAgent, type Slice, stopped } from "../runtime";
import { CellRunner } from "./cell-runner";
import { BOOTED, type Image } from "./heap";
import { Interpreter } from "./interpreter";
import { installClock } from "./recorded-clock";

/** Images beyond this are dropped, the longest unused first. Their agents are rebuilt by replay. */
const IMAGE_CACHE_BYTES = 384 * 2 ** 20;
/** Memory in use, the stack included, up to which garbage is not worth a collection before each cell. */
const SMALL_HEAP_BYTES = 8 * 2 ** 20;

/** One slice to run. Messages cost more than small cells do, so opening and closing ride along. */
export interface SliceRequest {
  key: number;
  /** With a sandbox's first slice. */
  agent?: SandboxAgent;
  /** In its place, the key of the checkpoint to begin from. */
  from?: number;
  slice: Slice;
  closed: number[];
}

export interface SliceResponse extends Progress {
  /** The size of the heap, and so of a checkpoint. */
  bytes: number;
}

interface SandboxState {
  key: number;
  cell?: CellRunner;
}

/** A worker's one QuickJS instance, with any number of agents swapped in and out of it. */
export class SandboxServer {
  readonly #sessions = new Map<number, SandboxState>();
  readonly #images = new Map<number, Image>();
  readonly #checkpoints = new Map<number, Image>();
  #imageBytes = 0;
  #resident?: SandboxState;
  #interpreter!: Interpreter;
  #incoming = new LineCodec<SliceRequest>();
  #order?: SliceRequest;
  #outgoing?: Iterator<Line[], undefined>;

  async boot(wasm: WebAssembly.Module, memoryMb: number): Promise<void> {
    this.#interpreter = await Interpreter.boot(wasm, memoryMb);
    this.#interpreter.heap.markBooted();
    installClock(() => this.#resident?.cell?.clock);
  }

  /** Takes a page of an order that has more. */
  feed(page: Line[]): void {
    for (const line of page) this.#order = this.#incoming.decode(line);
  }

  /** Takes an order's last page, carries it out, and gives the first page of the progress. */
  run(page: Line[]): Line[] {
    this.feed(page);
    const order = this.#order as SliceRequest;
    [this.#order, this.#incoming] = [undefined, new LineCodec()];
    this.close(order.closed);
    this.#outgoing = pagesOf(new LineCodec().encode([this.#carryOut(order)]));
    return this.more();
  }

  more(): Line[] {
    return this.#outgoing?.next().value ?? [];
  }

  /** Keeps the heap as the last order left it, until `key` is closed. */
  keep(key: number): void {
    this.#checkpoints.set(key, this.#interpreter.heap.save());
  }

  close(keys: number[]): void {
    for (const key of keys) {
      this.#sessions.delete(key);
      this.#checkpoints.delete(key);
      this.#takeImage(key);
      if (this.#resident?.key === key) this.#resident = undefined;
    }
  }

  /** Gives null if the agent's heap is no longer here. */
  #carryOut({ key, agent, from, slice }: SliceRequest): SliceResponse | null {
    const interpreter = this.#interpreter;
    const first = agent ? BOOTED : this.#checkpoints.get(from ?? -1);
    const session: SandboxState | undefined = first ? { key } : this.#sessions.get(key);
    if (!session) return null;
    this.#sessions.set(key, session);
    const image = first ?? this.#takeImage(key);
    if (image) this.#swapIn(session, image);
    if (agent) {
      interpreter.host = undefined;
      interpreter.command("open", { inputs: agent.inputs, seed: agent.seed });
      if (interpreter.heap.exhausted) return { ...stopped("inputs"), bytes: 0 };
    }
    if (slice.cell) {
      session.cell = new CellRunner(interpreter, slice.cell);
      if (interpreter.heap.top > SMALL_HEAP_BYTES) interpreter.collectSoon();
    }
    interpreter.host = session.cell;
    return session.cell ? { ...session.cell.run(slice), bytes: interpreter.heap.grownBytes } : null;
  }

  #swapIn(session: SandboxState, image: Image): void {
    if (this.#resident) {
      const saved = this.#interpreter.heap.save();
      for (const key of this.#images.keys()) {
        if (this.#imageBytes + sizeOf(saved) <= IMAGE_CACHE_BYTES) break;
        this.close([key]);
      }
      this.#images.set(this.#resident.key, saved);
      this.#imageBytes += sizeOf(saved);
    }
    this.#interpreter.heap.restore(image);
    this.#resident = session;
  }

  #takeImage(key: number): Image | undefined {
    const image = this.#images.get(key);
    this.#images.delete(key);
    this.#imageBytes -= sizeOf(image ?? BOOTED);
    return image;
  }
}

function sizeOf({ changes, growth }: Image): number {
  return changes.byteLength + growth.byteLength;
}
