import type { Cycle, CyclicRegion, Level, Link, Vertex } from "../compiled-graph";
import type { VectorClock } from "../state/vector-clock";
import type { Lap } from "../structure/laps";
import { reach } from "../structure/search";

/** What has led to a point in a walk. */
export interface LogicalTime {
  /** The length of the longest chain of firings. */
  clock: number;
  seen: VectorClock;
}

/** Has one time come after another. */
function follow(time: LogicalTime, earlier: LogicalTime): void {
  time.clock = Math.max(time.clock, earlier.clock);
  time.seen = time.seen.join(earlier.seen);
}

/** A vertex's part in one activation. */
export interface VertexState extends LogicalTime {
  readonly vertex: Vertex;
  /** Something that may make it fire has come since it last fired; and among that, a token. */
  arrived: boolean;
  token: boolean;
  /** Its firings that have not ended. */
  busy: number;
  /** It has fired, or been skipped. */
  touched: boolean;
  /** It waits for a node that called for a stop, or is that node. */
  stopped: boolean;
  /** It may still fire. */
  live: boolean;
  /** Its links that may still deliver, and how many of those it waits for. */
  liveLinks: number;
  awaited: number;
  /** Its links that have delivered since it last fired. */
  fresh: Link[];
}

/**
 * One opening of a level: a walk's top, or one iteration of a loop. It knows when a vertex must be decided on:
 * once each of its links has delivered or no longer can. A link still can while a vertex that is busy, or has
 * something to fire on, leads to it. That is kept as counts, so a firing costs no search.
 */
export class Activation implements LogicalTime {
  readonly states: VertexState[];
  /** The tokens that have been passed. */
  hops = 0;
  /** The number of its vertices' firings that have not ended. */
  busy = 0;
  /** These follow all of its firings that have ended. */
  clock: number;
  seen: VectorClock;
  /** One of its nodes has called for a stop. */
  isStopped = false;
  /** By each link's index: whether it may still deliver, and whether it has since its target last fired. */
  readonly #isLive: boolean[];
  readonly #isFresh: boolean[];
  readonly #liveInCycle = new Map<Cycle, number>();
  readonly #laps = new Map<CyclicRegion, Lap>();
  /** The regions whose lap holds something back, and those that a stop has ended. */
  readonly #holding = new Set<CyclicRegion>();
  readonly #ended = new Set<CyclicRegion>();
  /** The states to look at again, in order. */
  #dirty: VertexState[];

  /** In a `quiet` one, a vertex that nothing reaches is not called skipped: its turn may be yet to come. */
  constructor(
    readonly level: Level,
    { clock, seen }: LogicalTime,
    { quiet = false } = {},
  ) {
    this.clock = clock;
    this.seen = seen;
    this.#isLive = level.links.map(() => false);
    this.#isFresh = [...this.#isLive];
    this.states = level.vertices.map((vertex) => {
      return {
        vertex,
        arrived: false,
        token: false,
        busy: 0,
        touched: quiet,
        clock,
        seen,
        stopped: false,
        live: false,
        liveLinks: 0,
        awaited: 0,
        fresh: [],
      };
    });
    this.#dirty = [...this.states];
  }

  of(vertex: Vertex): VertexState {
    return this.states[vertex.index] as VertexState;
  }

  /** Whether a link can no longer deliver, while another link of its target still can. */
  goesOnWithout(link: Link): boolean {
    return !this.#isLive[link.index] && this.of(link.to).liveLinks > 0;
  }

  /** A link has delivered. One that merely brings a value to a vertex that needs a token does not wake it. */
  deliver(link: Link, sent: LogicalTime, wakes: boolean): void {
    const state = this.of(link.to);
    if (!this.#isFresh[link.index]) {
      this.#isFresh[link.index] = true;
      state.fresh.push(link);
      if (this.#isLive[link.index]) state.awaited--;
    }
    follow(state, sent);
    if (wakes) this.wake(link.to, link.kind === "route");
    else this.#dirty.push(state);
  }

  wake(vertex: Vertex, withToken: boolean, sent?: LogicalTime): void {
    const state = this.of(vertex);
    if (sent) follow(state, sent);
    state.arrived = true;
    state.token ||= withToken;
    if (withToken) this.hops++;
    this.#dirty.push(state);
    // All that it leads to must be seen to be live before anything is decided.
    this.#raise([state]);
  }

  /** Keeps back a delivery that closes a cycle, until the lap has settled. The cycle stays live meanwhile. */
  hold({ from }: Link, deliver: () => void): void {
    const region = from.region as CyclicRegion;
    this.#lap(region).held.push({ from, deliver });
    this.#holding.add(region);
    const raised: VertexState[] = [];
    this.#countLive(from.cycle as Cycle, true, raised);
    this.#raise(raised);
  }

  /** Nothing that waits for this vertex will fire, and no cycle among that goes round again. */
  stop(vertex: Vertex): void {
    this.isStopped = true;
    for (const other of reach([vertex], ({ onward }) => onward)) {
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

  /**
   * Has `decide` fire or skip each vertex whose time has come, and tells it of those that nothing reached.
   * It gives whether the vertex fires.
   */
  settle(decide: (state: VertexState) => boolean): void {
    do this.#decideDirty(decide);
    while (this.#beginLap());
  }

  #decideDirty(decide: (state: VertexState) => boolean): void {
    for (const state of this.#dirty) {
      if (this.#isCloser(state)) continue;
      if (state.arrived && state.awaited === 0) this.#decide(state, decide);
      if (state.arrived || state.busy > 0 || state.liveLinks > 0) continue;
      if (state.live) this.#setLive(state, false, this.#dirty);
      if (!state.touched && !this.#mayComeRound(state)) this.#decide(state, decide);
    }
    this.#dirty = [];
  }

  #decide(state: VertexState, decide: (state: VertexState) => boolean): void {
    state.clock++;
    if (decide(state)) this.#countBusy(state, 1);
    state.touched = true;
    state.arrived = state.token = false;
    for (const link of state.fresh.splice(0)) this.#awaitAgain(link);
  }

  /** Lets go of what a settled lap has held, and tells whether there was such a lap. */
  #beginLap(): boolean {
    const region =
      this.#holding.size > 0 && this.#holding.values().find((holder) => this.#lap(holder).open === 0);
    if (!region) return false;
    this.#holding.delete(region);
    // A join that is still waiting must not take an old value where this lap is about to bring a new one.
    for (const member of region.members) for (const link of this.of(member).fresh) this.#awaitAgain(link);
    // A lap sees all of the one before, its side branches included.
    const states = Array.from(region.members, (member) => this.of(member));
    const seen = states.map((state) => state.seen).reduce((all, one) => all.join(one));
    for (const state of states) state.seen = seen;
    const held = this.#lap(region).held.splice(0);
    if (!this.#ended.has(region)) for (const { deliver } of held) deliver();
    for (const { from } of held) this.#countLive(from.cycle as Cycle, false, this.#dirty);
    return true;
  }

  #awaitAgain(link: Link): void {
    if (this.#isFresh[link.index] && this.#isLive[link.index]) this.of(link.to).awaited++;
    this.#isFresh[link.index] = false;
  }

  #lap(region: CyclicRegion): Lap {
    const lap = this.#laps.get(region) ?? { open: 0, held: [] };
    this.#laps.set(region, lap);
    return lap;
  }

  #countBusy(state: VertexState, change: number): void {
    const { region } = state.vertex;
    state.busy += change;
    this.busy += change;
    if (region) this.#lap(region).open += change;
  }

  /** An `iterOut` is not decided on here: it fires when all else has settled. */
  #isCloser({ vertex }: VertexState): boolean {
    return vertex.node === this.level.loop?.iterOut;
  }

  /** A vertex in a cycle is not called skipped while another lap may reach it. */
  #mayComeRound({ vertex: { cycle } }: VertexState): boolean {
    return cycle !== undefined && (this.#liveInCycle.get(cycle) ?? 0) > 0;
  }

  #raise(raised: VertexState[]): void {
    for (const next of raised) if (!next.live && !this.#isCloser(next)) this.#setLive(next, true, raised);
  }

  #setLive(state: VertexState, live: boolean, affected: VertexState[]): void {
    const { feeds, cycle } = state.vertex;
    state.live = live;
    for (const link of feeds) this.#setLinkLive(link, live, affected);
    if (cycle) this.#countLive(cycle, live, affected);
  }

  #countLive(cycle: Cycle, live: boolean, affected: VertexState[]): void {
    const count = (this.#liveInCycle.get(cycle) ?? 0) + (live ? 1 : -1);
    this.#liveInCycle.set(cycle, count);
    if (count === Number(live)) for (const link of cycle.feeds) this.#setLinkLive(link, live, affected);
    if (count === 0) for (const member of cycle.members) affected.push(this.of(member));
  }

  #setLinkLive(link: Link, live: boolean, affected: VertexState[]): void {
    const { from, to } = link;
    const target = this.of(to);
    const change = live ? 1 : -1;
    this.#isLive[link.index] = live;
    target.liveLinks += change;
    if (!this.#isFresh[link.index]) target.awaited += change;
    // A vertex comes after all that it has waited for, whether or not that delivered.
    if (!live) follow(target, this.of(from));
    if (to.region && !from.region) this.#lap(to.region).open += change;
    affected.push(target);
  }
}
