import { RunFailure } from "../../base/errors";

interface Branch {
  /** It is a side effect, or is made inside one. */
  inEffect: boolean;
  /** How many of the calls inside it are under way. */
  inner: number;
  failure?: RunFailure;
  reject(error: unknown): void;
}

/**
 * The calls of one piece of code that are under way, by path, so that each knows the call that it is inside.
 *
 * Say a tool (call "2") asks a model (call "2.0"), and that finds the budget spent. This fails the run and gives the
 * tool no result, so the tool would wait for ever and hold its slot. It is therefore failed in the same way, once its
 * other inner calls have ended.
 */
export class CallTree {
  readonly #branches = new Map<string, Branch>();

  isInsideEffect(path: string): boolean {
    return this.#around(path)?.inEffect ?? false;
  }

  async during<T>(path: string, isEffect: boolean, work: () => Promise<T>): Promise<T> {
    const outer = this.#around(path);
    if (outer) outer.inner++;
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#branches.set(path, { inEffect: isEffect || this.isInsideEffect(path), inner: 0, reject });
        work().then(resolve, reject);
      });
    } catch (error) {
      if (outer && error instanceof RunFailure) outer.failure ??= error;
      throw error;
    } finally {
      this.#branches.delete(path);
      if (outer && --outer.inner === 0 && outer.failure) outer.reject(outer.failure);
    }
  }

  #around(path: string): Branch | undefined {
    const end = path.lastIndexOf(".");
    if (end < 0) return undefined;
    const prefix = path.slice(0, end);
    return this.#branches.get(prefix) ?? this.#around(prefix);
  }
}
