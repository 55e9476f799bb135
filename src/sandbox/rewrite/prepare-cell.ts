import { sharedThread } from "../../base/threads/shared-thread";
import { hasTypeArguments, rewrite } from "./rewrite";
import type { RewriteAny } from "./rewrite.worker";

/** Up to this length, no JavaScript takes long to parse. */
const SHORT_CELL = 20_000;

const inWorker = sharedThread<RewriteAny>(() => import("./rewrite.worker?worker&inline"));

/**
 * Gives the script that QuickJS runs for a cell. Nearly every cell is short, plain JavaScript, and is rewritten
 * here and now. Any other goes to a worker, since a parser's time has no useful bound: it is quadratic in the
 * number of declarations, and exponential in the nesting of TypeScript. Past `timeoutMs`, this rejects with
 * `WorkerTimeout`.
 */
export async function prepareCell(code: string, timeoutMs: number): Promise<string> {
  if (code.length <= SHORT_CELL && !hasTypeArguments(code)) {
    try {
      return rewrite(code);
    } catch {
      // It is TypeScript, or has a syntax error. The worker tells which.
    }
  }
  return inWorker((rewriteAny) => rewriteAny(code), timeoutMs);
}
