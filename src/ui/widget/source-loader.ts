import { signal } from "@preact/signals";
import type { WidgetOptions } from "./options";
import { openSource, type Source } from "./source";

interface Listener {
  /** The source is about to go. Its store stays open until this resolves. */
  onClosing(): Promise<void>;
  /** The source has been read. It is shown once this resolves. */
  onOpening(source: Source): Promise<void> | undefined;
  onOpened(source: Source): void;
  onFault(error: Error): void;
}

/** Opens the graph, run and store that an element's options name, and closes them when the options name others. */
export class SourceLoader {
  /** Absent while it is being opened, and if that has failed. */
  readonly source = signal<Source | undefined>(undefined);
  readonly fault = signal<Error | undefined>(undefined);
  #current?: { key: string; done: Promise<void> };

  constructor(private readonly listener: Listener) {}

  /** Options that name the same source change nothing, unless it has failed and `retries` is set. */
  open(options: WidgetOptions, { retries = false } = {}): Promise<void> {
    const key = JSON.stringify([options.graph ?? options.src, options.store]);
    if (this.#current?.key === key && !(retries && this.fault.value)) return this.#current.done;
    const done: Promise<void> = this.close()
      .then(() => openSource(options))
      .then(async (source) => {
        await this.listener.onOpening(source)?.catch((error) => {
          source.store?.close();
          throw error;
        });
        return source;
      })
      .then(
        (source) => {
          if (this.#current?.done !== done) return source.store?.close();
          this.source.value = source;
          this.listener.onOpened(source);
        },
        (error: Error) => {
          if (this.#current?.done !== done) return;
          this.fault.value = error;
          this.listener.onFault(error);
        },
      );
    this.#current = { key, done };
    return done;
  }

  async close(): Promise<void> {
    const source = this.source.value;
    const closing = this.listener.onClosing();
    this.#current = undefined;
    this.fault.value = undefined;
    this.source.value = undefined;
    await closing;
    source?.store?.close();
  }
}
