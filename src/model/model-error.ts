import type { Usage } from "../contracts/model";
import { MODEL_FAULTS, type ModelFault } from "../contracts/model-faults";

/** A failed call to a model. `fault` says what can be done about it: see `MODEL_FAULTS`. */
export class ModelError extends Error {
  override name = "ModelError";
  /** With `context` and `crowded`: the size to compact the prompt to, in estimated tokens. */
  room?: number;

  constructor(
    readonly fault: ModelFault,
    message: string,
    /** How long the provider has asked us to wait. */
    readonly retryAfterMs?: number,
    /** The tokens that the provider bills although the call has failed. */
    readonly usage?: Usage,
  ) {
    super(message);
  }

  get transient(): boolean {
    return MODEL_FAULTS[this.fault].transient === true;
  }

  get isOffline(): boolean {
    return this.fault === "unreachable" && !navigator.onLine;
  }

  /** Whether this is a plain refusal whose message mentions `topic`, such as the temperature. */
  isAbout(topic: RegExp): boolean {
    return this.fault === "refused" && topic.test(this.message);
  }
}
