import type { Secrets } from "../../base/secrets/secrets";
import type { Draft, RunEvent } from "../../run/events/events";
import type { FlowActed } from "../../run/events/run-events";
import type { Run } from "../../run/run";
import { chargeIn, spent } from "../../run/state/cost";
import type { DriverHandle } from "../driver/task";
import type { GatewayCall } from "./gateway-call";

type Act = Pick<FlowActed, "key" | "name" | "args" | "end">;

/**
 * Copies the tokens and side effects of a Flow that serves as a model into the run that asked it. That is done as they
 * happen, so that they count also if the Flow fails or the page closes.
 */
export class Mirror {
  /** Stops the inner run: with the outer one, or once its answer is not wanted and no side effect is under way. */
  readonly signal: AbortSignal;
  readonly #unwanted = new AbortController();
  readonly #underWay = new Map<string, Act>();
  readonly #unsubscribe: () => void;

  constructor(
    private readonly inner: Run,
    driver: DriverHandle,
    private readonly question: GatewayCall,
    private readonly secrets: Secrets,
  ) {
    this.signal = AbortSignal.any([driver.halt, this.#unwanted.signal]);
    this.#unsubscribe = inner.journal.subscribe((events) => {
      driver.append(events.flatMap((event) => this.#copyOf(event)));
      if (question.signal.aborted) queueMicrotask(this.#stopIfQuiet);
    });
    question.signal.addEventListener("abort", this.#stopIfQuiet);
  }

  close(): void {
    this.#unsubscribe();
    this.question.signal.removeEventListener("abort", this.#stopIfQuiet);
  }

  readonly #stopIfQuiet = (): void => {
    if (this.#underWay.size === 0) this.#unwanted.abort();
  };

  #copyOf(event: RunEvent): Draft[] {
    const charge = chargeIn(event);
    if (charge) return [spent(this.question, charge)];
    const act = this.#actIn(event);
    if (!act) return [];
    const { key, name, args, end } = act;
    if (end) this.#underWay.delete(key);
    else this.#underWay.set(key, act);
    const { owner } = this.question;
    return owner ? [{ type: "flow_acted", owner, key, name, ...this.secrets.hideIn({ args, end }) }] : [];
  }

  #actIn(event: RunEvent): Act | undefined {
    if (event.type === "flow_acted") return event;
    if (event.type !== "call_started" && event.type !== "call_ended") return undefined;
    const key = `${this.inner.id}/${event.scope}/${event.call}`;
    if (event.type === "call_started") return event.sideEffect && { key, name: event.name, args: event.args };
    const started = this.#underWay.get(key);
    return started && { ...started, end: { error: event.error } };
  }
}
