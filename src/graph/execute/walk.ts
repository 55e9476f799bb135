// One execution of a graph. The life of a firing here:
//
//   #decide    the activation says that a vertex's links have settled, and it fires or is skipped
//   #start     its turn in the queues has come, and the listener is told that it may run
//   end        the journal says how it ended, and its changes land in the walk's state
//   #finish    its outputs travel along its links, which leads to more decisions
//   #close     nothing is left in a level: the walk ends, or a loop's `iterOut` fires (see loop-run.ts)

import type { Json, JsonObject } from "../../base/json";
import type { Message } from "../../contracts/model";
import type { Draft } from "../../run/events/events";
import type { NodeEffects, UserMessage } from "../../run/events/graph-events";
import { type CompiledGraph, type CompiledNode, type Level, type Link, STEP_END } from "../compiled-graph";
import { GRAPH_IN, ITER_IN, ITER_OUT } from "../format/structural";
import { PendingSignals } from "../state/signals";
import { VectorClock } from "../state/vector-clock";
import { WalkState } from "../state/walk-state";
import { needsInput, receiverOf, senderOf } from "../structure/levels";
import { Activation, type LogicalTime, type VertexState } from "./activation";
import { Firing, type WalkView } from "./firing";
import { inputsOf, obstacleOf } from "./inputs";
import { LoopRun } from "./loop-run";
import { FiringQueues } from "./queues";
import { isStage, TurnTaking } from "./turn-taking";

/** What a walk tells its planner. */
export interface WalkListener {
  /** A firing may start. */
  ready(firing: Firing): void;
  /** A firing has ended, or is no longer wanted. */
  gone(firing: Firing): void;
  /** Something that takes no work has happened, such as a skip or the walk's end, and belongs in the journal. */
  notice(draft: Draft): void;
}

/** How a firing ended. */
interface Ending extends NodeEffects {
  /** The routing edge that its token took. */
  route?: string;
}

/** It is told how each firing ends, and says which may start. It does no work itself. */
export class Walk implements WalkView {
  readonly state: WalkState;
  readonly #turns: TurnTaking;
  readonly #signals: PendingSignals;
  #queues = new FiringQueues();
  /** What each link has delivered since its level opened. */
  readonly #values = new Map<Link, Json | undefined>();
  /** The latest value of each link that leaves a loop's body, kept until the loop ends. */
  readonly #latched = new Map<Link, Json>();
  /** The latest opening of each level. */
  readonly #activations = new Map<Level, Activation>();
  /** The latest run of each loop, by its body. */
  readonly #loops = new Map<Level, LoopRun>();
  /** How often each node has fired. */
  readonly #counts = new Map<CompiledNode, number>();
  /** What each node's latest firing saw and wrote. Its next firing sees at least that. */
  readonly #lastSeen = new Map<CompiledNode, VectorClock>();
  /** The clock at which the latest failed turn's messages were kept. The next turn must come after them. */
  #carriedAt = 0;

  constructor(
    readonly id: string,
    readonly graph: CompiledGraph,
    readonly inputs: JsonObject,
    private readonly listener: WalkListener,
  ) {
    this.state = new WalkState(graph);
    this.#signals = new PendingSignals(this.state.containers);
    this.#turns = new TurnTaking(graph);
    const awaitsUser = !id && graph.definition.requiresUserMessage;
    if (!awaitsUser) this.#open(graph.root, { clock: 0, seen: VectorClock.EMPTY });
  }

  /** Begins a turn. Wires keep their values from earlier turns, and only the node whose turn it is gets a token. */
  beginTurn(message: Message): void {
    const { root } = this.graph;
    const { cursor } = this.#turns;
    const latest = this.#activations
      .values()
      .reduce((most, { clock }) => Math.max(most, clock), this.#carriedAt);
    const start = { clock: latest + 1, seen: this.state.landed };
    this.#queues = new FiringQueues();
    this.#signals.landAll();
    this.#latched.clear();
    this.#turns.begin(message);
    if (!cursor) {
      this.#open(root, start);
      return;
    }
    const activation = new Activation(root, start, { reportsSkips: false });
    this.#activations.set(root, activation);
    activation.wake(receiverOf(cursor), true);
    this.#settle(activation);
  }

  /** Keeps the messages and the summary of a turn that failed, in the transcript of the node that the turn had reached. */
  carry(unfinished: Firing[], messages: Message[], summarised: UserMessage["summarised"]): void {
    const stage = unfinished.find(({ node }) => isStage(node));
    const firing = stage ?? unfinished[0];
    if (!firing) return;
    const name = (stage?.node ?? this.#turns.cursor)?.role?.space ?? "default";
    const summary = summarised?.name === name ? summarised.summary : undefined;
    this.state.land(firing, { transcript: { name, messages, summary } });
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

  /** Lands all that a firing has changed, and starts what follows from that. */
  end(firing: Firing, ending: Ending): void {
    const { node, vertex } = firing;
    firing.seen = this.state.land(firing, ending);
    this.#lastSeen.set(node, firing.seen);
    for (const change of ending.writes ?? [])
      if ("signal" in change) this.#signals.send(change.signal, vertex);
    if (ending.stop) this.#activation(vertex.level).stop(vertex);
    for (const target of ending.handover ? this.#turns.handOver(firing, ending.handover) : []) {
      this.#signals.followHandover(vertex, receiverOf(target));
      this.#activation(vertex.level).wake(receiverOf(target), true, firing);
    }
    if (node.type === ITER_OUT) this.#endIteration(firing, ending);
    else this.#finish(firing, node, node.type === ITER_IN ? firing.inputs : ending.outputs, ending.route);
  }

  /** Opens a level with empty links, and wakes the vertices that need nothing from inside it. */
  #open(level: Level, start: LogicalTime): void {
    // In a conversation, a node that this turn does not reach may be reached by a later one.
    const isConversation = !level.loop && level.vertices.some(({ node }) => node.type.converses);
    const activation = new Activation(level, start, { reportsSkips: !isConversation });
    this.#activations.set(level, activation);
    for (const link of level.links) this.#values.set(link, undefined);
    for (const vertex of level.vertices) {
      const isEntry = vertex.node.isEntry === true && receiverOf(vertex.node) === vertex;
      if (vertex.starts || isEntry) activation.wake(vertex, isEntry);
    }
    for (const link of level.held) {
      const receiver = receiverOf(link.target);
      if (this.#values.get(link) !== undefined && !receiver.needsToken) activation.wake(receiver, false);
    }
    this.#settle(activation);
  }

  /** Decides on each vertex that is due, starts what may start, and closes the level if nothing is left. */
  #settle(activation: Activation): void {
    const decided: Firing[] = [];
    activation.settle((state) => {
      const firing = this.#decide(activation, state);
      if (firing) decided.push(firing);
      return firing !== undefined;
    });
    for (const firing of decided) this.#enqueue(firing);
    if (decided.length === 0 && activation.busy === 0) this.#close(activation);
  }

  /** Gives a firing for a vertex that has what it needs, and otherwise reports why it is skipped. */
  #decide(activation: Activation, state: VertexState): Firing | undefined {
    const { node, level } = state.vertex;
    const run = this.#loops.get(level);
    const opensIteration = node === run?.loop.iterIn;
    const inputs = opensIteration ? run.iterInValues : this.#inputsOf(node);
    const obstacle = state.stopped
      ? "A node called for a stop."
      : !opensIteration && obstacleOf(state.vertex, inputs, state);
    if (!obstacle) return this.#newFiring(state, inputs, state.token ? activation.hops : 0);
    // A note, or a node that only a handover can reach, was never due to fire.
    if (node.incoming.length > 0 || needsInput(node)) {
      const walk = this.id || undefined;
      this.listener.notice({
        type: "node_skipped",
        walk,
        nodeId: node.id,
        step: run?.step,
        reason: obstacle,
      });
    }
    return undefined;
  }

  /** A `graphIn` at the top of the graph takes its value from the walk's inputs, and any other node from its wires. */
  #inputsOf(node: CompiledNode): JsonObject {
    if (node.type !== GRAPH_IN || node.path.length > 0) return inputsOf(node, this.#values);
    const name = String(node.config.portName);
    return Object.hasOwn(this.inputs, name) ? { value: this.inputs[name] as Json } : {};
  }

  #newFiring({ vertex, clock, seen }: VertexState, inputs: JsonObject, hop: number): Firing {
    const count = this.#counts.get(vertex.node) ?? 0;
    this.#counts.set(vertex.node, count + 1);
    const step = this.#loops.get(vertex.level)?.step;
    const firing = new Firing(this, vertex, inputs, count, step, hop, clock, seen);
    firing.message = this.#turns.messageFor(vertex.node);
    return firing;
  }

  #enqueue(firing: Firing): void {
    if (this.#queues.join(firing)) this.#start(firing);
  }

  #start(firing: Firing): void {
    const { loop } = firing.vertex;
    this.#signals.landBefore(firing.vertex);
    if (loop) {
      this.#loops.set(loop.level, new LoopRun(loop, firing));
      this.#open(loop.level, firing);
    } else {
      firing.seen = firing.seen.join(this.#lastSeen.get(firing.node) ?? VectorClock.EMPTY);
      this.listener.ready(firing);
    }
  }

  /** Sends a vertex's outputs along the links of `sender`, which is its node, or for a whole loop its `iterOut`. */
  #finish(firing: Firing, sender: CompiledNode, outputs: JsonObject = {}, route?: string): void {
    const { vertex } = firing;
    const activation = this.#activation(vertex.level);
    const { clock, seen } = vertex.loop ? this.#activation(vertex.loop.level) : firing;
    const end = { clock, seen };
    for (const link of sender.outgoing) {
      const value = carriedBy(link, outputs, route);
      if (value === undefined) continue;
      const leavesLoop = link.from !== senderOf(sender);
      if (leavesLoop) this.#latched.set(link, value);
      else this.#send(activation, link, value, end);
    }
    for (const link of vertex.latches) {
      const value = this.#latched.get(link);
      this.#latched.delete(link);
      if (value !== undefined) this.#send(activation, link, value, end);
    }
    activation.release(vertex, end);
    this.#dequeue(firing);
    this.#settle(activation);
  }

  /** Delivers a value at once, or at the start of the next lap if its link closes a cycle. */
  #send(activation: Activation, link: Link, value: Json, sent: LogicalTime): void {
    if (link.closesCycle) activation.hold(link, () => this.#deliver(activation, link, value, sent));
    else this.#deliver(activation, link, value, sent);
  }

  #deliver(activation: Activation, link: Link, value: Json, sent: LogicalTime): void {
    this.#values.set(link, value);
    if (link.closesCycle) this.#signals.followLap(link.to);
    // A value for a node inside a loop's body does not start the loop, and only a token wakes a vertex that needs one.
    const wakes = receiverOf(link.target) === link.to && (link.kind === "route" || !link.to.needsToken);
    activation.deliver(link, sent, wakes);
  }

  #dequeue(firing: Firing): void {
    this.listener.gone(firing);
    for (const next of this.#queues.leave(firing)) this.#start(next);
  }

  /** All of a level has settled. A loop's `iterOut` fires now, and at the top, the turn or the walk ends. */
  #close(activation: Activation): void {
    this.#signals.landAfter(activation.level);
    const run = this.#loops.get(activation.level);
    if (run) {
      const { iterOut } = run.loop;
      const inputs = activation.isStopped ? {} : inputsOf(iterOut, this.#values);
      const firing = this.#newFiring(activation.of(iterOut.vertex), inputs, 0);
      firing.seen = activation.seen;
      run.judge(firing, activation, this.#values);
      this.#enqueue(firing);
      return;
    }
    const { reply, waitsForUser } = this.#turns.outcome;
    if (waitsForUser && !activation.isStopped) this.listener.notice({ type: "turn_ended", reply });
    else
      this.listener.notice({
        type: "graph_ended",
        walk: this.id || undefined,
        result: this.state.result,
        reply,
      });
  }

  /** An `iterOut` has fired: its loop gives its outputs, or goes round again. */
  #endIteration(iterOut: Firing, { route }: Ending): void {
    const { level } = iterOut.vertex;
    const run = this.#loops.get(level) as LoopRun;
    this.#dequeue(iterOut);
    this.state.containers.reset(STEP_END, run.loop.vertex.containers);
    if (iterOut.endedBy) this.#finish(run.firing, iterOut.node, iterOut.finals, route);
    else {
      run.advance(iterOut);
      this.#open(level, this.#activation(level));
    }
  }

  #activation(level: Level): Activation {
    return this.#activations.get(level) as Activation;
  }
}

/** What a link takes from its source's firing: a wire its value, and any other link `true` if it is taken. */
function carriedBy(
  { kind, id, edge, sourceHandle }: Link,
  outputs: JsonObject,
  route?: string,
): Json | undefined {
  if (kind === "wire") return Object.hasOwn(outputs, sourceHandle) ? outputs[sourceHandle] : undefined;
  return !edge || id === route ? true : undefined;
}
