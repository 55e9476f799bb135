import { messageOf } from "../run/errors";
import type { CallEnded } from "../run/events";
import type { Attempt } from "../run/walks";

const MAX_CAUSES = 8;

/** Follows what a node's code does with its results, to tell which calls a retry must make again if it fails. */
export class Blame {
  readonly #handed: CallEnded[] = [];
  /** For each call, the one whose result the code had last been handed when it made it. */
  readonly #madeAfter = new Map<number, number | undefined>();
  /** Why the code had no use for a result that is no error. */
  readonly #objections = new Map<CallEnded, string>();

  constructor(private readonly attempt: Attempt) {}

  made(call: number): void {
    this.#madeAfter.set(call, this.#handed.at(-1)?.call);
  }

  handed(result: CallEnded): void {
    this.#handed.push(result);
  }

  object(value: unknown, message: string): void {
    const result = this.#handed.findLast((handed) => handed.value === value);
    if (result) this.#objections.set(result, message);
  }

  /** The calls that the error came from, and the failed ones that the code had built nothing on. */
  toRedo(error: unknown): number[] {
    const builtOn = this.#builtOn();
    const loose = this.attempt.results.filter(
      ({ call, error, reused }) => error && error.code !== "OUTCOME_UNKNOWN" && !reused && !builtOn.has(call),
    );
    return [...new Set([...this.#sourcesOf(messagesOf(error)), ...loose].map(({ call }) => call))];
  }

  /** The latest result that the error quotes, and so on inside that call. Only messages outlast the journal. */
  #sourcesOf(messages: string[], inside = ""): CallEnded[] {
    const faultOf = (result: CallEnded): string =>
      result.error?.message ?? this.#objections.get(result) ?? "";
    const pathOf = ({ call }: CallEnded): string =>
      this.attempt.calls.get(call)?.started?.path ?? String(call);
    const source = this.#handed.findLast(
      (result) =>
        faultOf(result) &&
        pathOf(result).startsWith(inside) &&
        messages.some((message) => message.includes(faultOf(result))),
    );
    return source ? [source, ...this.#sourcesOf([faultOf(source)], `${pathOf(source)}.`)] : [];
  }

  /** The calls whose results led to a model call, an agent or a side effect. */
  #builtOn(): Set<number> {
    const found = new Set<number>();
    for (const [id, { started }] of this.attempt.calls) {
      if (!started?.sideEffect && started?.name !== "model" && started?.name !== "agent") continue;
      for (let at = this.#madeAfter.get(id); at !== undefined && !found.has(at); at = this.#madeAfter.get(at))
        found.add(at);
    }
    return found;
  }
}

function messagesOf(error: unknown, depth = 0): string[] {
  const cause = error instanceof Error && depth < MAX_CAUSES ? error.cause : undefined;
  return [messageOf(error), ...(cause ? messagesOf(cause, depth + 1) : [])];
}
