import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
} from "quickjs-emscripten-core";
import { Packer } from "../../base/packing/packing";
import { fromCharCodes, writeCharCodes } from "../char-codes";
import guestSource from "../guest/main?guest";
import type { GuestCommands } from "../protocol";
import { Heap } from "./heap";

/** A flag of QuickJS's eval: the script may use top-level `await`, and gives a promise of its last value. */
const ASYNC_SCRIPT = 1 << 7;
/** Any more, and the browser's own stack may overflow first. */
const MAX_STACK_BYTES = 128 * 1024;
// We write to two fields that QuickJS has no setter for. Each is found in its struct by this, its initial value.
const COLLECTION_THRESHOLD = 256 * 1024;
const INTERRUPT_COUNTDOWN = 10_000;

const encoder = new TextEncoder();

/** Answers the guest's calls, and is asked now and then whether the guest must halt. */
export interface GuestHandler {
  answer(name: string, args: unknown[]): unknown;
  shouldHalt(): boolean;
}

/**
 * One QuickJS instance with the guest script (../guest/main.ts) in it, and the messages to and from that script. The
 * other end of the messages is ../guest/bridge.ts.
 */
export class Interpreter {
  handler?: GuestHandler;
  readonly #context: QuickJSContext;
  // Functions of the guest script. Their handles are made before any image is taken, so they are valid in every image.
  readonly #guest: Record<"blank" | "dispatch" | "watch", QuickJSHandle>;
  // Where those two fields are, as indexes into `heap.words`.
  readonly #thresholdWord: number;
  #countdownWord = 0;
  /** The large texts of the message that the guest is sending. */
  #received: string[] = [];

  static async boot(wasmModule: WebAssembly.Module, memoryMb: number): Promise<Interpreter> {
    const heap = new Heap(memoryMb);
    const quickJs = await newQuickJSWASMModuleFromVariant(
      newVariant(variant, { wasmModule, wasmMemory: heap.memory }),
    );
    // biome-ignore lint/complexity/useLiteralKeys: the bindings keep their allocator protected.
    heap.findLayout(quickJs["module"]);
    return new Interpreter(heap, quickJs.newContext());
  }

  private constructor(
    readonly heap: Heap,
    context: QuickJSContext,
  ) {
    this.#context = context;
    // biome-ignore-start lint/complexity/useLiteralKeys: the bindings keep their pointers protected.
    const runtimePointer = context["rt"].value;
    const contextPointer = context["ctx"].value;
    // biome-ignore-end lint/complexity/useLiteralKeys: see above.
    this.#thresholdWord = heap.findField(runtimePointer, COLLECTION_THRESHOLD);
    context.runtime.setMaxStackSize(MAX_STACK_BYTES);
    context.runtime.setInterruptHandler(() => {
      this.#countdownWord ||= heap.findField(contextPointer, INTERRUPT_COUNTDOWN);
      if (!this.handler?.shouldHalt()) return false;
      // An async function swallows an interrupt, so have the very next call or loop interrupted again.
      heap.words[this.#countdownWord] = 0;
      return true;
    });
    const guest = context.evalCode(guestSource, "tabloom", 0).unwrap();
    const port = context.newFunction("host", (text, last) => this.#receive(text, last !== undefined));
    context.callMethod(guest, "connect", [port]).unwrap();
    this.#guest = {
      blank: context.getProp(guest, "blank"),
      dispatch: context.getProp(guest, "dispatch"),
      watch: context.getProp(guest, "watch"),
    };
  }

  command<Name extends keyof GuestCommands>(name: Name, ...args: Parameters<GuestCommands[Name]>): void {
    this.#send([name, ...args]);
    this.#context.callFunction(this.#guest.dispatch, this.#context.undefined).dispose();
  }

  /** Starts a cell. The guest reports how it ends. */
  evaluate(code: string, fileName: string): void {
    const context = this.#context;
    const result = context.evalCode(code, fileName, ASYNC_SCRIPT);
    const args = result.error ? [result.error, context.true] : [result.value];
    context.callFunction(this.#guest.watch, context.undefined, args).dispose();
    result.dispose();
  }

  /** Runs a bounded batch of promise jobs, and tells whether there were any. */
  runJobs(): boolean {
    if (!this.#context.runtime.hasPendingJob()) return false;
    this.#context.runtime.executePendingJobs(1000).dispose();
    return true;
  }

  /**
   * Forces a garbage collection at the next allocation. This build of QuickJS counts allocations and not bytes, so a few
   * large cycles would never set it off.
   */
  collectSoon(): void {
    this.heap.words[this.#thresholdWord] = 0;
  }

  /**
   * Sends the message's large texts, then its JSON. The guest makes a blank string for each, and we write into
   * that.
   */
  #send(message: unknown): void {
    const context = this.#context;
    const packer = new Packer();
    const json = packer.pack(message);
    for (const text of [...packer.texts, json]) {
      const wide = /[\u0100-\uffff]/.test(text) ? context.true : context.false;
      const length = context.newNumber(text.length);
      const blank = context.callFunction(this.#guest.blank, context.undefined, length, wide);
      if (!blank.error) write(text, this.heap.characters(blank.value.value));
      blank.dispose();
      length.dispose();
    }
  }

  #receive(handle: QuickJSHandle, last: boolean): void {
    const text = fromCharCodes(this.heap.characters(handle.value));
    if (!last) return void this.#received.push(text);
    const [name, ...args] = new Packer(this.#received.splice(0)).unpack(text) as [string, ...unknown[]];
    const answer = this.handler?.answer(name, args);
    if (answer !== undefined) this.#send(answer);
  }
}

/** ASCII is the same in UTF-8, which the browser writes twenty times as fast as a loop does. */
function write(text: string, characters: Uint8Array | Uint16Array): void {
  const isAscii =
    characters instanceof Uint8Array && encoder.encodeInto(text, characters).read === text.length;
  if (!isAscii) writeCharCodes(text, characters);
}
