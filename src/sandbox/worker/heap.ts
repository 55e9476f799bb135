const STACK_BYTES = 5 * 2 ** 20;
const PAGE_BYTES = 2 ** 16;

/**
 * A snapshot of the interpreter's memory, as its difference from the freshly booted state. A small agent's image takes
 * some 20 kB that way, where a full copy would take 400 kB.
 */
export interface Image {
  /** Pairs of a word's index and its value. */
  changes: Uint32Array;
  /** The heap beyond the booted one's. */
  growth: Uint8Array;
}

/** The image of a sandbox in which nothing has run. */
export const BOOTED: Image = { changes: new Uint32Array(), growth: new Uint8Array() };

/**
 * The interpreter's WebAssembly memory. It is laid out as static data, a stack that is empty between calls, and
 * the heap, so a copy of the first and the last is a whole QuickJS, suspended functions included.
 */
export class Heap {
  readonly memory: WebAssembly.Memory;
  readonly bytes: Uint8Array;
  readonly words: Uint32Array;
  /** Set once an allocation has failed. Nothing that runs after that can be trusted. */
  exhausted = false;
  /** The index of the word in which the allocator keeps the top of the heap (the "break" of `sbrk`). */
  #breakWord = 0;
  #staticEnd = 0;
  #heapStart = 0;
  /** The static data and the heap as they were after boot. */
  #booted: { start: number; words: Uint32Array }[] = [];
  #bootedTop = 0;

  constructor(megabytes: number) {
    // The size is fixed: growth would detach the bindings' views, and untouched pages cost nothing.
    const pages = Math.ceil((megabytes * 2 ** 20) / PAGE_BYTES);
    this.memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    this.memory.grow = () => {
      this.exhausted = true;
      throw new RangeError("The sandbox is out of memory.");
    };
    this.bytes = new Uint8Array(this.memory.buffer);
    this.words = new Uint32Array(this.memory.buffer);
  }

  /**
   * Finds the layout by experiment, since the build does not export it. The first allocation lands just past the stack.
   * A second one changes some words of the static data, and the one with the highest value is the break.
   */
  findLayout(allocator: { _malloc(size: number): number; _free(pointer: number): void }): void {
    const pointer = allocator._malloc(PAGE_BYTES);
    this.#staticEnd = pointer - STACK_BYTES;
    this.#heapStart = pointer - 4096;
    const before = this.words.slice(0, this.#staticEnd >> 2);
    const second = allocator._malloc(PAGE_BYTES);
    let highest = second;
    before.forEach((old, index) => {
      const now = this.words[index] ?? 0;
      if (now === old || now <= highest) return;
      highest = now;
      this.#breakWord = index;
    });
    if (!this.#breakWord) throw new Error("This QuickJS build has an unknown memory layout.");
    allocator._free(second);
    allocator._free(pointer);
  }

  /** The address at which the heap ends. */
  get top(): number {
    return this.words[this.#breakWord] ?? 0;
  }

  get grownBytes(): number {
    return this.top - this.#bootedTop;
  }

  /** The index of the word that holds `value` in the struct at `pointer`. */
  findField(pointer: number, value: number): number {
    const offset = this.words.subarray(pointer >> 2, (pointer >> 2) + 256).indexOf(value);
    if (offset < 0) throw new Error("This QuickJS build has an unknown struct layout.");
    return (pointer >> 2) + offset;
  }

  /** Takes the present state as the one that images differ from. */
  markBooted(): void {
    this.#bootedTop = this.top;
    const regions = [
      [0, this.#staticEnd >> 2],
      [this.#heapStart >> 2, this.top >> 2],
    ] as const;
    this.#booted = regions.map(([start, end]) => ({ start, words: this.words.slice(start, end) }));
  }

  save(): Image {
    const changes: number[] = [];
    for (const { start, words } of this.#booted) {
      const now = this.words.subarray(start);
      for (let i = 0; i < words.length; i++)
        if (now[i] !== words[i]) changes.push(start + i, now[i] as number);
    }
    return { changes: new Uint32Array(changes), growth: this.bytes.slice(this.#bootedTop, this.top) };
  }

  restore({ changes, growth }: Image): void {
    const oldTop = this.top;
    for (const { start, words } of this.#booted) this.words.set(words, start);
    for (let i = 0; i < changes.length; i += 2) this.words[changes[i] as number] = changes[i + 1] as number;
    this.bytes.set(growth, this.#bootedTop);
    // One agent's data must not lie about in another's memory.
    this.bytes.fill(0, this.top, oldTop);
  }

  /**
   * The characters of the QuickJS string behind a value pointer. Using them in place is lossless,
   * where the bindings' UTF-8 drops NUL, lone surrogates and a BOM, and needs no second copy.
   */
  characters(value: number): Uint8Array | Uint16Array {
    const string = this.words[value >> 2] ?? 0;
    const header = this.words[(string >> 2) + 1] ?? 0;
    // The top bit says whether the characters are 16 bits wide, and the rest is the length.
    const View = header >>> 31 ? Uint16Array : Uint8Array;
    return new View(this.memory.buffer, string + 16, header & 0x7fffffff);
  }
}
