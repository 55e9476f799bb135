import { abortable } from "../../base/async";
import type { Prompt } from "../../contracts/model";
import { ModelError } from "../../model/model-error";
import type { Draft } from "../../run/events/events";
import { spent } from "../../run/state/cost";
import { offerReplies } from "../../run/views/paid-replies";
import type { Task } from "../driver/task";
import type { Answer, GatewayCall } from "../models/gateway-call";
import type { CallOutcome, ModelPlan } from "./call-plan";

/** Asks the model, and again for as long as the plan has a further question. `end` gives the events for the call's result. */
export async function askModel(
  task: Task,
  plan: ModelPlan,
  context: Pick<GatewayCall, "scope" | "signal" | "windDown">,
  end: (outcome: CallOutcome) => Draft[],
): Promise<undefined> {
  const question = { ...plan.question, ...context };
  if (plan.images)
    question.request = withImages(
      question.request,
      await abortable(plan.images(context.signal), context.signal),
    );
  let further: ModelPlan | undefined;
  const record = (answer: Answer): void => {
    const outcome = plan.onAnswer(answer);
    if ("kind" in outcome) further = outcome;
    task.append("kind" in outcome ? setAside(question, answer) : end(outcome));
  };
  await task.driver.gateway.ask({ ...question, record }).catch((error) => {
    if (!(error instanceof ModelError)) throw error;
    task.append(end(plan.onError(error)));
  });
  return further && askModel(task, further, context, end);
}

function withImages(request: Prompt, attachments: string[]): Prompt {
  const first = request.messages.find(({ role }) => role === "user");
  return {
    ...request,
    messages: request.messages.map((message) => (message === first ? { ...message, attachments } : message)),
  };
}

/** Counts a reply that ends no call, and keeps it so that a reload before the next one does not pay for it again. */
function setAside(
  question: Pick<GatewayCall, "scope" | "owner" | "request" | "callId">,
  answer: Answer,
): Draft[] {
  const { reply, usage, dollars, hash = "", reused } = answer;
  if (reused) return [];
  const spare = { hash, agentId: question.request.agentId, reply, callId: question.callId };
  return [spent(question, { usage, dollars, model: reply.model }), ...offerReplies([spare])];
}
