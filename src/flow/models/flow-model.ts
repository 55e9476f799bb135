import { RunFailure } from "../../base/errors";
import type { Secrets } from "../../base/secrets/secrets";
import { ModelError } from "../../model/model-error";
import type { Journal } from "../../run/journal";
import type { Run } from "../../run/run";
import type { DriverHandle } from "../driver/task";
import { InnerFlow } from "../host";
import { Budget } from "./budget";
import type { GatewayCall } from "./gateway-call";
import { Mirror } from "./mirror";

/** The inner runs that have failed, by the run and the call that they were for. A retry of that call takes one up. */
const unfinishedRuns = new WeakMap<Journal, Map<string, { run: Run; hash: string }>>();

/** Has a Flow answer a prompt with a run of its own. `secrets` are those of the Flow that asks, which the inner one does not know to hide. */
export async function askFlow(
  inner: InnerFlow,
  driver: DriverHandle,
  question: GatewayCall,
  hash: string,
  secrets: Secrets,
): Promise<void> {
  const { callId, model, request, signal } = question;
  const unfinished = unfinishedRuns.get(driver.journal) ?? new Map<string, { run: Run; hash: string }>();
  unfinishedRuns.set(driver.journal, unfinished);
  const earlier = unfinished.get(callId);
  const first = earlier?.hash === hash ? earlier.run.latest : await startAfresh(inner, driver, question);
  unfinished.set(callId, { run: first, hash });
  signal.throwIfAborted();
  Budget.of(first.journal).outer = Budget.of(driver.journal);

  const mirror = new Mirror(first, driver, question, secrets);
  const run = await inner.retry(first, mirror.signal).finally(() => mirror.close());
  signal.throwIfAborted();
  const { code = "AGENT_FAILED", message = "It waits for a person." } = run.failure ?? {};
  if (run.status !== "COMPLETED") {
    const told = `The Flow that serves as the model "${model}" has no answer for ${request.agentId}. ${secrets.hide(message)}`;
    const isOwn = code === "AGENT_FAILED" || code === "MAX_ITERS_EXCEEDED" || code === "TIMEOUT";
    const { fault } = run.state.halt ?? {};
    if (fault === "context" || fault === "blocked") throw new ModelError(fault, told);
    throw isOwn ? new ModelError("refused", told) : new RunFailure(code, told, { about: callId });
  }
  unfinished.delete(callId);
  const items = run.failedItems.map((item) => ({ ...item, ownerId: `${model}/${item.ownerId}` }));
  const said = { text: run.reply ?? "", lacks: items.length > 0 ? items : undefined };
  const { value, redacted } = secrets.clean(said, () => request.messages);
  const reply = { text: value.text, model, usage: run.usage };
  if (question.review) await question.review(value.text);
  question.record({
    reply,
    usage: { inputTokens: 0, outputTokens: 0 },
    hash,
    lacks: value.lacks,
    redacted,
  });
}

/** Where the Flow's tools have side effects, the call is one too: it starts at most once, with its intent on disk. */
async function startAfresh(
  inner: InnerFlow,
  driver: DriverHandle,
  { callId, model, request }: GatewayCall,
): Promise<Run> {
  if (hasEffects(inner)) {
    if (driver.journal.state.flowCalls.has(callId)) {
      const message =
        `The Flow that serves as the model "${model}" was called before, and its tools may have taken effect. ` +
        "It was not called again. Retry the run to call it.";
      throw new RunFailure("OUTCOME_UNKNOWN", message, { about: callId });
    }
    driver.append([{ type: "flow_called", callId }]);
    await driver.commit();
  }
  return inner.start(request.messages);
}

function hasEffects({ host: { tools, models } }: InnerFlow): boolean {
  return (
    tools.names.some((name) => !Reflect.get(tools.get(name) ?? {}, "repeatable")) ||
    models.values().some(({ source }) => source instanceof InnerFlow && hasEffects(source))
  );
}
