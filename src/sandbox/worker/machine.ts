import type { Progress, SandboxAgent, Slice } from "../runtime";
import { Cell } from "./cell";
import { installClock } from "./clock";
import { Engine } from "./engine";
import type { Image } from "./heap";

/** Images beyond this are dropped, the longest unused first. Their agents are rebuilt by replay. */
const IMAGE_CACHE_BYTES = 384 * 2 ** 20;
/** Memory in use, the stack included, up to which garbage is not worth a collection before each cell. */
const SMALL_HEAP_BYTES = 8 * 2 ** 20;

interface Session {
  key: number;
  cell?: Cell;
}

/** A worker's one QuickJS instance, with any number of agents swapped in and out of it. */
export class Machine {
  readonly #sessions = new Map<number, Session>();
  readonly #images = new Map<number, Image>();
  #imageBytes = 0;
  #resident?: Session;
  #engine!: Engine;
  #bootImage!: Image;

  async boot(wasm: WebAssembly.Module, memoryMb: number): Promise<void> {
    this.#engine = await Engine.boot(wasm, memoryMb);
    this.#bootImage = this.#engine.heap.save();
    installClock(() => this.#resident?.cell?.clock);
  }

  /** Tells whether the agent's inputs fit. */
  open(key: number, { inputs, seed }: SandboxAgent): boolean {
    const session: Session = { key };
    this.#sessions.set(key, session);
    this.#swapIn(session, this.#bootImage);
    this.#engine.host = undefined;
    this.#engine.command("open", { inputs, seed });
    return !this.#engine.heap.exhausted;
  }

  /** Gives nothing if the agent's heap is no longer here. */
  run(key: number, slice: Slice): Progress | undefined {
    const engine = this.#engine;
    const session = this.#sessions.get(key);
    if (!session) return;
    const image = this.#takeImage(key);
    if (image) this.#swapIn(session, image);
    if (slice.cell) {
      session.cell = new Cell(engine, slice.cell);
      if (engine.heap.top > SMALL_HEAP_BYTES) engine.collectSoon();
    }
    engine.host = session.cell;
    return session.cell?.run(slice);
  }

  close(key: number): void {
    this.#sessions.delete(key);
    this.#takeImage(key);
    if (this.#resident?.key === key) this.#resident = undefined;
  }

  #swapIn(session: Session, image: Image): void {
    if (this.#resident) {
      const saved = this.#engine.heap.save();
      for (const key of this.#images.keys()) {
        if (this.#imageBytes + saved.length <= IMAGE_CACHE_BYTES) break;
        this.close(key);
      }
      this.#images.set(this.#resident.key, saved);
      this.#imageBytes += saved.length;
    }
    this.#engine.heap.restore(image);
    this.#resident = session;
  }

  #takeImage(key: number): Image | undefined {
    const image = this.#images.get(key);
    this.#images.delete(key);
    this.#imageBytes -= image?.length ?? 0;
    return image;
  }
}
