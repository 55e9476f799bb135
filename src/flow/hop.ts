import type { Firing } from "../graph/firing";
import { messageData } from "../graph/routing";
import { Refusal, RunFailure } from "../run/errors";
import type { Routing } from "../run/graph-events";
import type { Hop, HopReport } from "../run/hop";
import type { Journal } from "../run/journal";
import type { Json, JsonObject } from "../run/json";
import { Denied, type RecordFields, type StoredRecord } from "../run/records";
import { DEFAULT_LIMITS } from "../run/settings";
import { toJson } from "../sandbox/packing";
import type { CallPlan } from "./calls";
import type { Host } from "./host";
import { route, visitorOf } from "./routes";
import type { Staging } from "./staging";

type MakeCall = (name: string, args: unknown, plan: () => CallPlan) => Promise<Json>;

/** A `prompt` node's firing, with its actions, its route, and the records. */
export class HopScene implements Hop {
  readonly #firing: Firing;
  #actions = 0;

  constructor(
    private readonly host: Host,
    private readonly journal: Journal,
    private readonly staging: Staging,
    private readonly call: MakeCall,
    private readonly recordCharge: () => void,
  ) {
    this.#firing = staging.firing;
  }

  get data(): JsonObject {
    return messageData(this.#firing);
  }

  get references(): { name: string; content: string }[] {
    return this.#firing.node.references ?? [];
  }

  get isFirst(): boolean {
    return !this.#firing.walk.memory.hasHopIn(this.#firing.past);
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
    this.staging.effects.data = data;
    this.staging.routing = chosen as Routing;
    return this.staging.routing.route !== undefined;
  }

  async read(urn: string): Promise<Json> {
    const perform = async () => ({
      value: toJson(await this.host.records.read(this.#visitor, urn).catch(refuse)),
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
        value: await this.host.records.change(this.#visitor, receipt ?? "", urn, fieldsFor).catch(refuse),
      }),
    });
    return (await this.call(name, args, plan)) as string;
  }

  report(details: HopReport): void {
    this.staging.effects.hop = toJson(details) as HopReport;
  }

  get #visitor(): ReturnType<typeof visitorOf> {
    return visitorOf(this.journal, this.#firing);
  }
}

function refuse(error: unknown): never {
  throw error instanceof Denied ? new Refusal("DENIED", error.message) : error;
}
