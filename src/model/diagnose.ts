// Puts a failed call into words for a person: the cause, the likely fix, and what the provider said.
import { MODEL_FAULTS } from "../contracts/model-faults";
import type { ModelClient } from "./client";
import { ModelError } from "./model-error";
import { providerSettingsOf } from "./providers/provider-settings";
import { baseUrlOf } from "./providers/providers";

const PROBE_TIMEOUT_MS = 3000;
const MAX_QUOTED_LENGTH = 500;

/** The error that a call ends with once it will not be tried again. Its message has no secret in it. */
export async function diagnose(
  client: ModelClient,
  error: ModelError,
  signal: AbortSignal,
): Promise<ModelError> {
  const isCors = error.fault === "unreachable" && (await isServerUp(client, signal));
  const fault = isCors ? "cors" : error.fault;
  const { cause, fix } = MODEL_FAULTS[fault];
  return new ModelError(fault, describe(client, fix ? `${cause} ${fix}` : cause, error.message));
}

/** Why a call is waiting. No fix is offered, since the call will be tried again. */
export function reasonToWait(client: ModelClient, { fault, message }: ModelError): string {
  return describe(client, MODEL_FAULTS[fault].cause, message);
}

function describe({ config, modelId, secrets }: ModelClient, template: string, providerSaid: string): string {
  const endpoint = config ? new URL(baseUrlOf(config)).host : `the model "${modelId}"`;
  const names = {
    endpoint,
    model: config ? `the model at ${endpoint}` : endpoint,
    origin: globalThis.origin,
  };
  const text = template.replace(/\{(\w+)\}/g, (_, name: keyof typeof names) => names[name]);
  return `${text} (${secrets.hide(providerSaid).slice(0, MAX_QUOTED_LENGTH)})`;
}

/**
 * A page is not told whether a request failed for the network or for CORS. A `no-cors` request, whose answer cannot be
 * read, fails only for the network, and so tells the two apart.
 */
async function isServerUp({ config }: ModelClient, stop: AbortSignal): Promise<boolean> {
  if (!config || config.provider === "wllama") return false;
  const signal = AbortSignal.any([stop, AbortSignal.timeout(PROBE_TIMEOUT_MS)]);
  return fetch(providerSettingsOf(config).baseURL, { mode: "no-cors", credentials: "omit", signal }).then(
    () => true,
    () => false,
  );
}
