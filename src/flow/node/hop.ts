import { Refusal, RunFailure } from "../../base/errors";
import type { Json, JsonObject } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import type { Hop, HopReport } from "../../contracts/hop";
import { DEFAULT_LIMITS } from "../../contracts/limits";
import { Denied, type RecordFields, type StoredRecord } from "../../contracts/records";
import type { Firing } from "../../graph/execute/firing";
import { messageData } from "../../graph/routing/routing";
import type { Routing } from "../../run/events/graph-events";
import type { Journal } from "../../run/journal";
import type { CallPlan } from "../calls/calls";
import type { Host } from "../host";
import type { PendingEffects } from "./pending-effects";
import { requesterOf, route } from "./routes";

type MakeCall = (name: string, args: unknown, plan: () => CallPlan) => Promise<Json>;

/** A `prompt` node's firing, with its actions, its route, and the records. */
export class HopScene implements Hop {
  readonly #firing: Firing;
  #actions = 0;

  constructor(
    private readonly host: Host,
    private readonly journal: Journal,
    private readonly pending: PendingEffects,
    private readonly call: MakeCall,
    private readonly recordCharge: () => void,
  ) {
    this.#firing = pending.firing;
  }

  get data(): JsonObject {
    return messageData(this.#firing);
  }

  get references(): { name: string; content: string }[] {
    return this.#firing.node.references ?? [];
  }

  get isFirst(): boolean {
    return !this.#firing.walk.state.hasHopIn(this.#firing.seen);
  }

  get toolSteps(): number {
    return this.journal.state.settings.limits.toolStepsPerHop ?? DEFAULT_LIMITS.toolStepsPerHop;
  }

  /** A replay or a retry does not pay again for what the firing has been charged already. */
  charge(deed: string): void {
    const { scopes, settings, actions } = this.journal.state;
    const paid = this.#firing.attempts.reduce((sum, id) => sum + (scopes.get(id)?.actions ?? 0), 0);
    if (++this.#actions <= paid) return;
    if (actions >= (settings.limits.actions ?? Infinity))
      throw new RunFailure(
        "ACTIVATION_DENIED",
        `No action is left in the budget for ${deed}. Retry with higher limits.actions.`,
      );
    this.recordCharge();
  }

  async route(outputs: JsonObject, data?: JsonObject): Promise<boolean> {
    const choose = async () => ({
      value: toJson(await route(this.host, this.journal, this.#firing, { outputs, data })),
    });
    const chosen =
      this.#firing.node.routes.length === 0
        ? { tried: [] }
        : await this.call("route", null, () => ({ kind: "work", repeatable: true, perform: choose }));
    this.pending.effects.data = data;
    this.pending.routing = chosen as Routing;
    return this.pending.routing.route !== undefined;
  }

  async read(urn: string): Promise<Json> {
    const perform = async () => ({
      value: toJson(await this.host.records.read(this.#requester, urn).catch(refuse)),
    });
    return this.call("read_record", { urn }, () => ({ kind: "work", repeatable: true, perform }));
  }

  async write(
    name: string,
    args: JsonObject,
    urn: string,
    fieldsFor: (old?: StoredRecord) => RecordFields,
  ): Promise<string> {
    const plan = (): CallPlan => ({
      kind: "work",
      repeatable: "with receipt",
      perform: async (_, receipt) => ({
        value: await this.host.records.change(this.#requester, receipt ?? "", urn, fieldsFor).catch(refuse),
      }),
    });
    return (await this.call(name, args, plan)) as string;
  }

  report(details: HopReport): void {
    this.pending.effects.hop = toJson(details) as HopReport;
  }

  get #requester(): ReturnType<typeof requesterOf> {
    return requesterOf(this.journal, this.#firing);
  }
}

function refuse(error: unknown): never {
  throw error instanceof Denied ? new Refusal("DENIED", error.message) : error;
}
