import type { Json, JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { NodeEffects } from "../../run/events/graph-events";
import type { CompiledGraph, CompiledNode, Level, Link, Loop } from "../compiled-graph";
import { GRAPH_IN, ITER_IN, ITER_OUT } from "../format/structural";
import { STEP_END } from "../state/containers";
import { Signals } from "../state/signals";
import { VectorClock } from "../state/vector-clock";
import { WalkState } from "../state/walk-state";
import { receiverOf, senderOf } from "../structure/levels";
import { Activation, type LogicalTime, type VertexState } from "./activation";
import { Firing, type WalkListener } from "./firing";
import { inputsOf, obstacleOf } from "./inputs";
import { Queues } from "./queues";
import { Conversation } from "./turn-taking";

/** A loop from when it is entered until it ends. */
interface LoopRun {
  /** The loop's own firing, in the level around it. */
  firing: Firing;
  step: number;
  /** What the `iterIn` gives in this iteration, by handle. */
  slots: JsonObject;
}

/** How a firing ended. */
interface Ending extends NodeEffects {
  route?: string;
}

/** One execution of a graph. It is told how each firing ends, and says which may start. It does no work itself. */
export class Walk {
  readonly state: WalkState;
  readonly conversation: Conversation;
  readonly #values = new Map<Link, Json | undefined>();
  /** The latest values that latches have taken since their loop was entered. */
  readonly #latched = new Map<Link, Json>();
  readonly #activations = new Map<Level, Activation>();
  readonly #loops = new Map<Loop, LoopRun>();
  readonly #signals: Signals;
  readonly #counts = new Map<CompiledNode, number>();
  /** What each node's latest firing saw and wrote. */
  readonly #latest = new Map<CompiledNode, VectorClock>();
  #queues = new Queues();
  /** The clock of the latest failed turn's messages, which the next turn must come after. */
  #carriedAt = 0;

  constructor(
    readonly id: string,
    readonly graph: CompiledGraph,
    readonly inputs: JsonObject,
    private readonly listener: WalkListener,
  ) {
    this.state = new WalkState(graph);
    this.#signals = new Signals(this.state.containers);
    this.conversation = new Conversation(graph);
    if (id || !graph.definition.requiresUserMessage)
      this.#open(graph.root, { clock: 0, seen: VectorClock.EMPTY });
  }

  /** Begins a turn. Wires keep their values from earlier turns, and only the node whose turn it is gets a token. */
  beginTurn(message: Message): void {
    const { root } = this.graph;
    const { cursor } = this.conversation;
    const clock =
      this.#activations.values().reduce((most, { clock }) => Math.max(most, clock), this.#carriedAt) + 1;
    const start = { clock, seen: this.state.seen };
    this.#queues = new Queues();
    this.#signals.landAll();
    this.#latched.clear();
    this.conversation.begin(message);
    if (!cursor) {
      this.#open(root, start);
      return;
    }
    const activation = new Activation(root, start, { quiet: true });
    this.#activations.set(root, activation);
    activation.wake(receiverOf(cursor), true);
    this.#settle(activation);
  }

  /** Adds what a failed turn leaves to the history of the stage that it had reached. */
  carry(unfinished: Firing[], messages: Message[]): void {
    const stage = unfinished.find(({ node }) => node.type.converses && node.role?.mode === "conversation");
    const firing = stage ?? unfinished[0];
    const name = (stage?.node ?? this.conversation.cursor)?.role?.space ?? "default";
    if (!firing) return;
    this.state.take(firing, { transcript: { name, messages } });
    this.#carriedAt = firing.clock;
  }

  /** The node's firing that may run now. */
  firingOf(node: CompiledNode): Firing | undefined {
    return this.#queues.current(node.vertex);
  }

  /** Whether a link has brought its value or token. Inside a loop, only the current iteration counts. */
  hasDelivered(link: Link): boolean {
    return this.#values.get(link) !== undefined;
  }

  /** Whether a link can no longer deliver, while its target may still fire on what other links bring. */
  goesOnWithout(link: Link): boolean {
    return this.#activations.get(link.to.level)?.goesOnWithout(link) ?? false;
  }

  end(firing: Firing, ending: Ending): void {
    const { node, vertex } = firing;
    firing.seen = this.state.take(firing, ending);
    this.#latest.set(node, firing.seen);
    for (const change of ending.writes ?? [])
      if ("signal" in change) this.#signals.send(change.signal, vertex);
    if (ending.stop) this.#activation(vertex.level).stop(vertex);
    for (const target of ending.handover ? this.conversation.take(firing, ending.handover) : []) {
      this.#signals.followHandover(vertex, receiverOf(target));
      this.#activation(vertex.level).wake(receiverOf(target), true, firing);
    }
    if (node.type === ITER_OUT) this.#endIteration(firing, ending);
    else this.#finish(firing, node, node.type === ITER_IN ? firing.inputs : ending.outputs, ending.route);
  }

  /** What an `iterOut` gives, if this firing of it ends its loop. */
  finalsOf(firing: Firing): JsonObject {
    const carried = Object.entries(this.#slotsAfter(firing)).filter(([handle]) =>
      handle.startsWith("iterout_"),
    );
    const finals = carried.map(([handle, value]) => [handle.replace("iterout_", "final_"), value]);
    return { ...Object.fromEntries(finals), final_stop: true };
  }

  /** The one-shot slots are emptied, and what the `iterOut` collected is filled in. A node's stop carries nothing. */
  #slotsAfter({ node, inputs, endedBy }: Firing): JsonObject {
    const loop = node.loop as Loop;
    const { slots } = this.#loops.get(loop) as LoopRun;
    if (endedBy === "node") return slots;
    const next: JsonObject = {};
    for (const handle of loop.persistent) if (slots[handle] !== undefined) next[handle] = slots[handle];
    for (const name in inputs) if (name !== "stop") next[`iterout_${name}`] = inputs[name] as Json;
    return next;
  }

  /** Sends what a vertex gave on its way, and starts what that lets start. */
  #finish(firing: Firing, sender: CompiledNode, outputs: JsonObject = {}, route?: string): void {
    const { vertex } = firing;
    const activation = this.#activation(vertex.level);
    const { clock, seen } = vertex.loop ? this.#activation(vertex.loop.level) : firing;
    const end = { clock, seen };
    const deliver = (link: Link, value: Json): void => {
      const isDirect = receiverOf(link.target) === link.to;
      this.#values.set(link, value);
      if (link.closesCycle) this.#signals.followLap(link.to);
      activation.deliver(link, end, isDirect && (link.kind === "route" || !link.to.gated));
    };
    const send = (link: Link, value: Json): void =>
      link.closesCycle ? activation.hold(link, () => deliver(link, value)) : deliver(link, value);
    for (const link of sender.outgoing) {
      const value = carriedBy(link, outputs, route);
      if (value === undefined) continue;
      if (link.from === senderOf(sender)) send(link, value);
      else this.#latched.set(link, value);
    }
    for (const link of vertex.latches) {
      const value = this.#latched.get(link);
      this.#latched.delete(link);
      if (value !== undefined) send(link, value);
    }
    activation.release(vertex, end);
    this.#leave(firing);
    this.#settle(activation);
  }

  #open(level: Level, start: LogicalTime): void {
    const activation = new Activation(level, start, {
      quiet: !level.loop && level.vertices.some(({ node }) => node.type.converses),
    });
    this.#activations.set(level, activation);
    for (const link of level.links) this.#values.set(link, undefined);
    for (const vertex of level.vertices) {
      const isEntry = vertex.node.isEntry === true && receiverOf(vertex.node) === vertex;
      if (vertex.starts || isEntry) activation.wake(vertex, isEntry);
    }
    for (const link of level.held) {
      const receiver = receiverOf(link.target);
      if (this.#values.get(link) !== undefined && !receiver.gated) activation.wake(receiver, false);
    }
    this.#settle(activation);
  }

  #settle(activation: Activation): void {
    const decided: Firing[] = [];
    activation.settle((state) => {
      const firing = this.#decide(activation, state);
      return firing !== undefined && decided.push(firing) > 0;
    });
    for (const firing of decided) if (this.#queues.join(firing)) this.#start(firing);
    if (decided.length === 0 && activation.busy === 0) this.#close(activation);
  }

  #decide(activation: Activation, state: VertexState): Firing | undefined {
    const { vertex, arrived, token } = state;
    const { node, level } = vertex;
    const run = level.loop && this.#loops.get(level.loop);
    const isOpener = node === level.loop?.iterIn;
    const inputs = isOpener && run ? { ...run.slots, step: run.step } : this.#inputsOf(node);
    const obstacle = state.stopped
      ? "A node called for a stop."
      : !isOpener && obstacleOf(node, inputs, { arrival: arrived, neededToken: token || !vertex.gated });
    if (!obstacle) return this.#newFiring(state, inputs, token ? activation.hops : 0);
    // A note, or a node that only `go` can reach, was never due to fire.
    if (node.incoming.length > 0 || [...(node.inputs?.values() ?? [])].some(({ required }) => required)) {
      this.listener.notice({
        type: "node_skipped",
        walk: this.id || undefined,
        nodeId: node.id,
        step: run?.step,
        reason: obstacle,
      });
    }
    return undefined;
  }

  #inputsOf(node: CompiledNode): JsonObject {
    if (node.type !== GRAPH_IN || node.path.length > 0) return inputsOf(node, this.#values);
    const name = String(node.config.portName);
    return Object.hasOwn(this.inputs, name) ? { value: this.inputs[name] as Json } : {};
  }

  #newFiring({ vertex, clock, seen }: VertexState, inputs: JsonObject, hop: number): Firing {
    const count = this.#counts.get(vertex.node) ?? 0;
    this.#counts.set(vertex.node, count + 1);
    const step = vertex.level.loop && this.#loops.get(vertex.level.loop)?.step;
    return new Firing(this, vertex, inputs, count, step, hop, clock, seen);
  }

  #start(firing: Firing): void {
    const { loop } = firing.vertex;
    this.#signals.landBefore(firing.vertex);
    if (!loop) {
      firing.seen = firing.seen.join(this.#latest.get(firing.node) ?? VectorClock.EMPTY);
      this.listener.ready(firing);
      return;
    }
    this.#loops.set(loop, { firing, step: 0, slots: firing.inputs });
    this.#open(loop.level, firing);
  }

  #leave(firing: Firing): void {
    this.listener.gone(firing);
    for (const next of this.#queues.leave(firing)) this.#start(next);
  }

  /** All of a level has settled: that ends the walk, or lets the `iterOut` fire. */
  #close(activation: Activation): void {
    const { isStopped, level } = activation;
    const { loop } = level;
    this.#signals.landAfter(level);
    const run = loop && this.#loops.get(loop);
    if (!loop || !run) {
      const { reply, waits } = this.conversation.end;
      if (waits && !isStopped) this.listener.notice({ type: "turn_ended", reply });
      else
        this.listener.notice({
          type: "graph_ended",
          walk: this.id || undefined,
          result: this.state.result,
          reply,
        });
      return;
    }
    const { iterOut } = loop;
    const state = activation.of(iterOut.vertex);
    const firing = this.#newFiring(state, isStopped ? {} : inputsOf(iterOut, this.#values), 0);
    firing.seen = activation.seen;
    const has = {
      arrival: state.arrived || iterOut.incoming.length === 0,
      neededToken: state.token || !iterOut.vertex.gated,
    };
    const saysStop = iterOut.incoming.some((link) => link.targetHandle === "stop" && this.#values.get(link));
    if (isStopped) firing.endedBy = "node";
    else if (saysStop) firing.endedBy = "stop";
    else if (run.step + 1 >= loop.budget) firing.endedBy = "budget";
    if (!isStopped) firing.stall = obstacleOf(iterOut, firing.inputs, has);
    if (this.#queues.join(firing)) this.#start(firing);
  }

  #endIteration(firing: Firing, { route }: Ending): void {
    const loop = firing.vertex.level.loop as Loop;
    const run = this.#loops.get(loop) as LoopRun;
    this.#leave(firing);
    this.state.containers.reset(STEP_END, loop.vertex.containers);
    if (firing.endedBy) this.#finish(run.firing, loop.iterOut, this.finalsOf(firing), route);
    else {
      run.slots = this.#slotsAfter(firing);
      run.step++;
      this.#open(loop.level, this.#activation(loop.level));
    }
  }

  #activation(level: Level): Activation {
    return this.#activations.get(level) as Activation;
  }
}

/** What a link takes from its source's firing. For all but a wire, only that it takes something counts. */
function carriedBy(
  { kind, id, edge, sourceHandle }: Link,
  outputs: JsonObject,
  route?: string,
): Json | undefined {
  if (kind === "wire") return Object.hasOwn(outputs, sourceHandle) ? outputs[sourceHandle] : undefined;
  return !edge || id === route ? true : undefined;
}
