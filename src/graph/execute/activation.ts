// When is it time to decide whether a vertex fires? Once each link into it has delivered, or no longer can.
//
// A vertex is "live" while it may still fire: it is running, something has arrived for it, or a live link leads to it.
// A link is live while its source is. With `a -> b`, `a -> c` and both of those into `join`, all four are live while
// `a` runs. If `a` sends nothing to `c`, then `c` and its link go dead, and `join` waits for `b` alone. Each vertex
// keeps a count of the links that it waits for, so none of this takes a search.
//
// A cycle would keep itself live for ever. So a link that closes one is not counted, and what it brings is held until
// the cycle and all that is downstream of it have settled. That is one lap, and releasing what was held begins the next.
import type { Cycle, CyclicRegion, Level, Link, Vertex } from "../compiled-graph";
import type { VectorClock } from "../state/vector-clock";
import { downstreamOf } from "../structure/regions";

/** A point in a walk, told by what has led to it and not by when it happened. */
export interface LogicalTime {
  /** The length of the longest chain of firings that led here. */
  clock: number;
  /** The writes of all the firings that led here. */
  seen: VectorClock;
}

/** Moves `time` forward so that it comes after `earlier`. */
function follow(time: LogicalTime, earlier: LogicalTime): void {
  time.clock = Math.max(time.clock, earlier.clock);
  time.seen = time.seen.join(earlier.seen);
}

/** How far one vertex has come in an activation. */
export interface VertexState extends LogicalTime {
  readonly vertex: Vertex;
  /** Something that may make it fire has come since it was last decided on. */
  arrived: boolean;
  /** A token is among what has come. */
  token: boolean;
  /** How many of its firings have not ended. */
  busy: number;
  /** It has fired or been skipped, so it is not to be reported as skipped when it goes dead. */
  decided: boolean;
  /** It is a node that called `context.stop()`, or is downstream of one. */
  stopped: boolean;
  live: boolean;
  /** How many live links lead to it. */
  liveLinks: number;
  /** How many of those have not delivered since it was last decided on. */
  awaited: number;
  /** The links that have delivered since it was last decided on. */
  delivered: Link[];
}

/** The lap that is under way in a cyclic region. */
interface Lap {
  /** The region's unfinished firings, plus the live links into it from outside. At 0 the lap has settled. */
  open: number;
  /** The deliveries that wait for the next lap. */
  held: { from: Vertex; deliver(): void }[];
}

/** Fires or skips a vertex, and tells whether it fired. */
type Decide = (state: VertexState) => boolean;

/** One opening of a level: the top of a walk, one turn of a conversation, or one iteration of a loop. */
export class Activation implements LogicalTime {
  /** How many tokens have been passed. */
  hops = 0;
  /** How many of its firings have not ended. */
  busy = 0;
  /** Its time comes after all of its firings that have ended. */
  clock: number;
  seen: VectorClock;
  /** One of its nodes has called `context.stop()`. */
  isStopped = false;
  /** By the index of each vertex. */
  readonly #states: VertexState[];
  /** By the index of each link: whether it is live, and whether it is among its target's `delivered`. */
  readonly #isLive: boolean[];
  readonly #hasDelivered: boolean[];
  /** How many live members and held deliveries each cycle has. With any at all, the links that leave it are live. */
  readonly #liveInCycle = new Map<Cycle, number>();
  readonly #laps = new Map<CyclicRegion, Lap>();
  /** The regions that hold something for their next lap. */
  readonly #holding = new Set<CyclicRegion>();
  /** The regions that get no next lap, because of a stop. */
  readonly #ended = new Set<CyclicRegion>();
  /** The vertices to look at again, in order. */
  #dirty: VertexState[];

  /** With `reportsSkips`, a vertex that nothing reaches is decided on too, so that it is reported as skipped. */
  constructor(
    readonly level: Level,
    { clock, seen }: LogicalTime,
    { reportsSkips }: { reportsSkips: boolean },
  ) {
    this.clock = clock;
    this.seen = seen;
    this.#isLive = level.links.map(() => false);
    this.#hasDelivered = [...this.#isLive];
    this.#states = level.vertices.map((vertex) => ({
      vertex,
      clock,
      seen,
      arrived: false,
      token: false,
      busy: 0,
      decided: !reportsSkips,
      stopped: false,
      live: false,
      liveLinks: 0,
      awaited: 0,
      delivered: [],
    }));
    this.#dirty = [...this.#states];
  }

  of(vertex: Vertex): VertexState {
    return this.#states[vertex.index] as VertexState;
  }

  /** Whether a link can no longer deliver, while another link of its target still can. */
  goesOnWithout(link: Link): boolean {
    return !this.#isLive[link.index] && this.of(link.to).liveLinks > 0;
  }

  /** A link has delivered, so its target waits for it no more. `wakes` says whether that is a reason to fire. */
  deliver(link: Link, sent: LogicalTime, wakes: boolean): void {
    const state = this.of(link.to);
    if (!this.#hasDelivered[link.index]) {
      this.#hasDelivered[link.index] = true;
      state.delivered.push(link);
      if (this.#isLive[link.index]) state.awaited--;
    }
    follow(state, sent);
    if (wakes) this.wake(link.to, link.kind === "route");
    else this.#dirty.push(state);
  }

  /** Gives a vertex a reason to fire. It still waits for its live links. */
  wake(vertex: Vertex, withToken: boolean, sent?: LogicalTime): void {
    const state = this.of(vertex);
    if (sent) follow(state, sent);
    state.arrived = true;
    state.token ||= withToken;
    if (withToken) this.hops++;
    this.#dirty.push(state);
    // This cannot wait for `settle`, or a join downstream could be decided on before it knew to wait for this vertex.
    this.#spreadLive([state]);
  }

  /** Keeps back a delivery that closes a cycle, until the lap has settled. The cycle stays live meanwhile. */
  hold({ from }: Link, deliver: () => void): void {
    const region = from.region as CyclicRegion;
    this.#lap(region).held.push({ from, deliver });
    this.#holding.add(region);
    const affected: VertexState[] = [];
    this.#countLive(from.cycle as Cycle, true, affected);
    this.#spreadLive(affected);
  }

  /** Nothing downstream of this vertex will fire. No cycle downstream of it goes round again, nor one that it follows. */
  stop(vertex: Vertex): void {
    this.isStopped = true;
    for (const other of downstreamOf([vertex])) {
      this.of(other).stopped = true;
      if (other.region && (other.cycle || other === vertex)) this.#ended.add(other.region);
    }
  }

  /** One of a vertex's firings has ended. */
  release(vertex: Vertex, end: LogicalTime): void {
    const state = this.of(vertex);
    this.#countBusy(state, -1);
    follow(state, end);
    follow(this, state);
    this.#dirty.push(state);
  }

  /** Calls `decide` for each vertex whose time has come, and begins each lap whose time has come. */
  settle(decide: Decide): void {
    do this.#decideDirty(decide);
    while (this.#beginLap());
  }

  #decideDirty(decide: Decide): void {
    // The list grows during the loop, as a vertex that goes dead adds those that it leads to.
    for (const state of this.#dirty) {
      if (this.#isIterOut(state)) continue;
      if (state.arrived && state.awaited === 0) this.#decide(state, decide);
      const mayStillFire = state.arrived || state.busy > 0 || state.liveLinks > 0;
      if (mayStillFire) continue;
      if (state.live) this.#setLive(state, false, this.#dirty);
      if (!state.decided && !this.#mayComeRound(state)) this.#decide(state, decide);
    }
    this.#dirty = [];
  }

  #decide(state: VertexState, decide: Decide): void {
    state.clock++;
    if (decide(state)) this.#countBusy(state, 1);
    state.decided = true;
    state.arrived = false;
    state.token = false;
    for (const link of state.delivered.splice(0)) this.#awaitAgain(link);
  }

  /** Finds a lap that has settled, and releases what it has held. Tells whether there was one. */
  #beginLap(): boolean {
    if (this.#holding.size === 0) return false;
    const region = this.#holding.values().find((holder) => this.#lap(holder).open === 0);
    if (!region) return false;
    this.#holding.delete(region);
    const states = Array.from(region.members, (member) => this.of(member));
    // A join that is still waiting must not fire on an old value, where this lap is about to bring a new one.
    for (const state of states) for (const link of state.delivered) this.#awaitAgain(link);
    // A lap sees all the writes of the one before, those of its side branches included.
    const seen = states.map((state) => state.seen).reduce((all, one) => all.join(one));
    for (const state of states) state.seen = seen;
    const held = this.#lap(region).held.splice(0);
    if (!this.#ended.has(region)) for (const { deliver } of held) deliver();
    for (const { from } of held) this.#countLive(from.cycle as Cycle, false, this.#dirty);
    return true;
  }

  /** Forgets that a link has delivered, so that its target waits for it again while it is live. */
  #awaitAgain(link: Link): void {
    if (this.#hasDelivered[link.index] && this.#isLive[link.index]) this.of(link.to).awaited++;
    this.#hasDelivered[link.index] = false;
  }

  #lap(region: CyclicRegion): Lap {
    const lap = this.#laps.get(region) ?? { open: 0, held: [] };
    this.#laps.set(region, lap);
    return lap;
  }

  #countBusy(state: VertexState, change: 1 | -1): void {
    const { region } = state.vertex;
    state.busy += change;
    this.busy += change;
    if (region) this.#lap(region).open += change;
  }

  /** A loop's `iterOut` is not decided on here. The walk fires it once all else in the body has settled. */
  #isIterOut({ vertex }: VertexState): boolean {
    return vertex.node === this.level.loop?.iterOut;
  }

  /** A vertex in a cycle is not reported as skipped while another lap may reach it. */
  #mayComeRound({ vertex: { cycle } }: VertexState): boolean {
    return cycle !== undefined && (this.#liveInCycle.get(cycle) ?? 0) > 0;
  }

  /** Makes these vertices live, and all that is downstream of them. The list grows as it is read. */
  #spreadLive(states: VertexState[]): void {
    for (const state of states)
      if (!state.live && !this.#isIterOut(state)) this.#setLive(state, true, states);
  }

  /** Makes a vertex and its links live or dead, and adds the vertices that this bears on to `affected`. */
  #setLive(state: VertexState, live: boolean, affected: VertexState[]): void {
    const { feeds, cycle } = state.vertex;
    state.live = live;
    for (const link of feeds) this.#setLinkLive(link, live, affected);
    if (cycle) this.#countLive(cycle, live, affected);
  }

  #countLive(cycle: Cycle, live: boolean, affected: VertexState[]): void {
    const count = (this.#liveInCycle.get(cycle) ?? 0) + (live ? 1 : -1);
    this.#liveInCycle.set(cycle, count);
    const hasFlipped = count === (live ? 1 : 0);
    if (hasFlipped) for (const link of cycle.feeds) this.#setLinkLive(link, live, affected);
    if (count === 0) for (const member of cycle.members) affected.push(this.of(member));
  }

  #setLinkLive(link: Link, live: boolean, affected: VertexState[]): void {
    const { from, to } = link;
    const target = this.of(to);
    const change = live ? 1 : -1;
    this.#isLive[link.index] = live;
    target.liveLinks += change;
    if (!this.#hasDelivered[link.index]) target.awaited += change;
    // A vertex comes after all that it has waited for, whether or not that delivered.
    if (!live) follow(target, this.of(from));
    if (to.region && !from.region) this.#lap(to.region).open += change;
    affected.push(target);
  }
}
