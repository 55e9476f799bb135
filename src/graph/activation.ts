import type { Cycle, Level, Link, Vertex } from "./plan";

/** What the `prompt` hops of one activation have spent. */
export interface Purse {
  hops: number;
  actions: number;
  tokens: number;
  ms: number;
}

/** A vertex's part in one activation. */
export interface Standing {
  readonly vertex: Vertex;
  /** Something that may make it fire has come since it last fired; and among that, a token. */
  arrived: boolean;
  token: boolean;
  /** Its firings that have not ended. */
  busy: number;
  /** It has fired, or been skipped. */
  touched: boolean;
  /** The length of the longest chain of firings that leads to it. */
  clock: number;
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
export class Activation {
  readonly standings: Standing[];
  /** The tokens that have been passed. */
  hops = 0;
  readonly purse: Purse = { hops: 0, actions: 0, tokens: 0, ms: 0 };
  /** The number of its vertices' firings that have not ended. */
  busy = 0;
  clock: number;
  readonly #liveLinks = new Set<Link>();
  readonly #fresh = new Set<Link>();
  readonly #liveInCycle = new Map<Cycle, number>();
  /** The standings to look at again, in order. */
  #dirty: Standing[];

  /** In a `quiet` one, a vertex that nothing reaches is not called skipped: its turn may be yet to come. */
  constructor(
    readonly level: Level,
    clock: number,
    { quiet = false } = {},
  ) {
    this.clock = clock;
    this.standings = level.vertices.map((vertex) => {
      return {
        vertex,
        arrived: false,
        token: false,
        busy: 0,
        touched: quiet,
        clock,
        live: false,
        liveLinks: 0,
        awaited: 0,
        fresh: [],
      };
    });
    this.#dirty = [...this.standings];
  }

  of(vertex: Vertex): Standing {
    return this.standings[vertex.index] as Standing;
  }

  /** A link has delivered. One that merely brings a value to a vertex that needs a token does not wake it. */
  deliver(link: Link, clock: number, wakes: boolean): void {
    const standing = this.of(link.to);
    if (!this.#fresh.has(link)) {
      this.#fresh.add(link);
      standing.fresh.push(link);
      if (this.#liveLinks.has(link)) standing.awaited--;
    }
    standing.clock = Math.max(standing.clock, clock);
    if (wakes) this.wake(link.to, link.kind === "route");
    else this.#dirty.push(standing);
  }

  wake(vertex: Vertex, withToken: boolean, clock = 0): void {
    const standing = this.of(vertex);
    standing.clock = Math.max(standing.clock, clock);
    standing.arrived = true;
    standing.token ||= withToken;
    if (withToken) this.hops++;
    this.#dirty.push(standing);
    // All that it leads to must be seen to be live before anything is decided.
    const raised = [standing];
    for (const next of raised) if (!next.live && !this.#isCloser(next)) this.#setLive(next, true, raised);
  }

  /** One of a vertex's firings has ended. */
  release(vertex: Vertex): void {
    const standing = this.of(vertex);
    standing.busy--;
    this.busy--;
    this.clock = Math.max(this.clock, standing.clock);
    this.#dirty.push(standing);
  }

  /**
   * Has `decide` fire or skip each vertex whose time has come, and tells it of those that nothing reached.
   * It gives whether the vertex fires.
   */
  settle(decide: (standing: Standing) => boolean): void {
    for (const standing of this.#dirty) {
      if (this.#isCloser(standing)) continue;
      if (standing.arrived && standing.awaited === 0) this.#decide(standing, decide);
      if (standing.arrived || standing.busy > 0 || standing.liveLinks > 0) continue;
      if (standing.live) this.#setLive(standing, false, this.#dirty);
      if (!standing.touched && !this.#mayComeRound(standing)) this.#decide(standing, decide);
    }
    this.#dirty = [];
  }

  #decide(standing: Standing, decide: (standing: Standing) => boolean): void {
    standing.clock++;
    if (decide(standing)) {
      standing.busy++;
      this.busy++;
    }
    standing.touched = true;
    standing.arrived = standing.token = false;
    for (const link of standing.fresh.splice(0)) {
      this.#fresh.delete(link);
      if (this.#liveLinks.has(link)) standing.awaited++;
    }
  }

  /** An `iterOut` is not decided on here: it fires when all else has settled. */
  #isCloser({ vertex }: Standing): boolean {
    return vertex.node === this.level.loop?.iterOut;
  }

  /** A vertex in a cycle is not called skipped while another lap may reach it. */
  #mayComeRound({ vertex: { cycle } }: Standing): boolean {
    return cycle !== undefined && (this.#liveInCycle.get(cycle) ?? 0) > 0;
  }

  #setLive(standing: Standing, live: boolean, affected: Standing[]): void {
    const { feeds, cycle } = standing.vertex;
    const change = live ? 1 : -1;
    const update = (link: Link): void => {
      const target = this.of(link.to);
      if (live) this.#liveLinks.add(link);
      else this.#liveLinks.delete(link);
      target.liveLinks += change;
      if (!this.#fresh.has(link)) target.awaited += change;
      affected.push(target);
    };
    standing.live = live;
    feeds.forEach(update);
    if (!cycle) return;
    const count = (this.#liveInCycle.get(cycle) ?? 0) + change;
    this.#liveInCycle.set(cycle, count);
    if (count === Number(live)) cycle.feeds.forEach(update);
    if (count === 0) for (const member of cycle.members) affected.push(this.of(member));
  }
}
