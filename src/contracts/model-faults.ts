// Every way in which a call to a model can fail, and what follows from each.

interface FaultTraits {
  /** It passes by waiting, so the call is tried again. */
  transient?: true;
  /** The endpoint or the account is in trouble, which says nothing about the request. */
  outage?: true;
  /** It concerns this one prompt. Other items of a batch may fare better. */
  oneItem?: true;
  /** For a person. `{endpoint}` becomes "api.openai.com", say, and `{model}` "the model at api.openai.com". */
  cause: string;
  fix?: string;
}

const FAULTS = {
  rate_limit: {
    transient: true,
    outage: true,
    cause: "{endpoint} is limiting the rate of requests.",
    fix: "Wait a while, then retry.",
  },
  server: {
    transient: true,
    outage: true,
    cause: "{endpoint} has a fault on its side.",
    fix: "Retry later.",
  },
  cut: {
    transient: true,
    outage: true,
    cause: "The reply from {endpoint} was cut off.",
    fix: "Check the connection, then retry.",
  },
  unreachable: {
    transient: true,
    outage: true,
    cause: "{endpoint} could not be reached.",
    fix: "Check the address, that the server is running, and that this page may connect to it.",
  },
  timeout: { outage: true, cause: "{endpoint} did not answer in the time allowed." },
  cors: {
    outage: true,
    cause: "{endpoint} is up, but does not let this page read its answer (CORS).",
    fix:
      "Allow {origin} on the server: OLLAMA_ORIGINS for Ollama, the CORS switch in LM Studio. " +
      "With a hosted provider, a wrong key can look like this too.",
  },
  key: {
    outage: true,
    cause: "{endpoint} refused the API key.",
    fix: "Check that it is right, and has not expired.",
  },
  permission: {
    outage: true,
    cause: "{endpoint} does not give this API key permission for that.",
    fix: "Check that the key may use this model, from this region.",
  },
  quota: {
    outage: true,
    cause: "The account at {endpoint} is out of credit, or at its spending limit or daily quota.",
    fix: "Mend that, then retry.",
  },
  not_found: {
    outage: true,
    cause: "{endpoint} knows no such model or path.",
    fix: "Check the model's name and the base URL, which often ends in /v1.",
  },
  load: { outage: true, cause: "The model could not be loaded into this page." },
  context: {
    oneItem: true,
    cause: "The prompt is too long for {model}.",
    fix: "Shorten it, or use a model with a larger context.",
  },
  blocked: {
    oneItem: true,
    cause: "{endpoint} blocked the reply with its content filter.",
    fix: "Reword the task.",
  },
  truncated: { oneItem: true, cause: "The reply was cut off at the output limit." },
  // How an agent ends whose turn failed with `context` or `blocked`.
  prompt_refused: { oneItem: true, cause: "{endpoint} refused an agent's prompt." },
  crowded: { cause: "The prompt leaves {model} too little room to answer, so it is compacted first." },
  no_tools: { cause: "Tools were offered, but {model} cannot call tools.", fix: "Use one that can." },
  refused: { cause: "The call to {endpoint} failed." },
} satisfies Record<string, FaultTraits>;

/** The kind of a model's failure. */
export type ModelFault = keyof typeof FAULTS;

export const MODEL_FAULTS: Record<ModelFault, FaultTraits> = FAULTS;

/** Whether other items of a batch may succeed where this one failed. It takes the `fault` field of any error. */
export function isItemFault(fault: unknown): boolean {
  return typeof fault === "string" && MODEL_FAULTS[fault as ModelFault]?.oneItem === true;
}

/** Whether the endpoint or the account is in trouble. That stops the run, and never becomes the result of a call. */
export function isOutage(fault: unknown): boolean {
  return typeof fault === "string" && MODEL_FAULTS[fault as ModelFault]?.outage === true;
}
