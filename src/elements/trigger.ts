// A page has no address for a webhook to call, so another window starts a run with a message.
import type { Failure, Json, Run, Status } from "../index";

/** What another window posts to start a run in a `<tabloom-run>` that lists its origin. */
export interface TriggerMessage {
  type: "tabloom-start";
  /** Comes back in the answer. */
  id?: unknown;
  /** The `id` of the element that is meant, where several list the sender's origin. */
  target?: string;
  query?: string;
  inputs?: Record<string, unknown>;
}

/** What the element posts back, once the run has ended or waits. */
export interface TriggerAnswer {
  type: "tabloom-outcome";
  id?: unknown;
  /** Absent if no run could be started. */
  runId?: string;
  status: Status;
  result?: Json;
  reply?: string;
  failure?: Failure | { code: "INVALID_ARGUMENT"; message: string };
}

/** Only the origins in the element's `origins` attribute are heard, and only they are answered. */
export function answerTriggers(
  element: HTMLElement,
  start: (request: Pick<TriggerMessage, "query" | "inputs">) => Promise<Run>,
  signal: AbortSignal,
): void {
  async function hear({ data, origin, source }: MessageEvent<TriggerMessage | null>): Promise<void> {
    if (data?.type !== "tabloom-start" || !isListed(origin, element.getAttribute("origins") ?? "")) return;
    const { id, target = element.id, query, inputs } = data;
    if (target !== element.id) return;
    const outcome = await start({ query, inputs }).then(
      (run) => ({
        runId: run.id,
        status: run.status,
        result: run.result(),
        reply: run.reply,
        failure: run.failure,
      }),
      ({ code = "INVALID_ARGUMENT", message }) => ({ status: "FAILED" as const, failure: { code, message } }),
    );
    const answer: TriggerAnswer = { type: "tabloom-outcome", id, ...outcome };
    source?.postMessage(answer, { targetOrigin: origin });
  }
  addEventListener("message", hear, { signal });
}

/** All sandboxed frames and files have the origin "null", so that names nobody. */
function isListed(origin: string, list: string): boolean {
  return origin !== "null" && list.split(/[\s,]+/).some((entry) => URL.parse(entry)?.origin === origin);
}
