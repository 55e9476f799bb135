import type { Circuit, Cycle, Level, Link, Vertex } from "../plan";
import type { Past } from "../state/past";
import type { Lap } from "../structure/laps";
import { reach } from "../structure/search";

/** What has led to a point in a walk. */
export interface Moment {
  /** The length of the longest chain of firings. */
  clock: number;
  past: Past;
}

/** Has one moment come after another. */
function follow(moment: Moment, earlier: Moment): void {
  moment.clock = Math.max(moment.clock, earlier.clock);
  moment.past = moment.past.join(earlier.past);
}

/** A vertex's part in one activation. */
export interface Standing extends Moment {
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
export class Activation implements Moment {
  readonly standings: Standing[];
  /** The tokens that have been passed. */
  hops = 0;
  /** The number of its vertices' firings that have not ended. */
  busy = 0;
  /** These follow all of its firings that have ended. */
  clock: number;
  past: Past;
  /** One of its nodes has called for a stop. */
  isStopped = false;
  /** By each link's index: whether it may still deliver, and whether it has since its target last fired. */
  readonly #isLive: boolean[];
  readonly #isFresh: boolean[];
  readonly #liveInCycle = new Map<Cycle, number>();
  readonly #laps = new Map<Circuit, Lap>();
  /** The circuits whose lap holds something back, and those that a stop has ended. */
  readonly #holding = new Set<Circuit>();
  readonly #ended = new Set<Circuit>();
  /** The standings to look at again, in order. */
  #dirty: Standing[];

  /** In a `quiet` one, a vertex that nothing reaches is not called skipped: its turn may be yet to come. */
  constructor(
    readonly level: Level,
    { clock, past }: Moment,
    { quiet = false } = {},
  ) {
    this.clock = clock;
    this.past = past;
    this.#isLive = level.links.map(() => false);
    this.#isFresh = [...this.#isLive];
    this.standings = level.vertices.map((vertex) => {
      return {
        vertex,
        arrived: false,
        token: false,
        busy: 0,
        touched: quiet,
        clock,
        past,
        stopped: false,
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
  deliver(link: Link, sent: Moment, wakes: boolean): void {
    const standing = this.of(link.to);
    if (!this.#isFresh[link.index]) {
      this.#isFresh[link.index] = true;
      standing.fresh.push(link);
      if (this.#isLive[link.index]) standing.awaited--;
    }
    follow(standing, sent);
    if (wakes) this.wake(link.to, link.kind === "route");
    else this.#dirty.push(standing);
  }

  wake(vertex: Vertex, withToken: boolean, sent?: Moment): void {
    const standing = this.of(vertex);
    if (sent) follow(standing, sent);
    standing.arrived = true;
    standing.token ||= withToken;
    if (withToken) this.hops++;
    this.#dirty.push(standing);
    // All that it leads to must be seen to be live before anything is decided.
    this.#raise([standing]);
  }

  /** Keeps back a delivery that closes a cycle, until the lap has settled. The cycle stays live meanwhile. */
  hold({ from }: Link, deliver: () => void): void {
    const circuit = from.circuit as Circuit;
    this.#lap(circuit).held.push({ from, deliver });
    this.#holding.add(circuit);
    const raised: Standing[] = [];
    this.#countLive(from.cycle as Cycle, true, raised);
    this.#raise(raised);
  }

  /** Nothing that waits for this vertex will fire, and no cycle among that goes round again. */
  stop(vertex: Vertex): void {
    this.isStopped = true;
    for (const other of reach([vertex], ({ onward }) => onward)) {
      this.of(other).stopped = true;
      if (other.circuit && (other.cycle || other === vertex)) this.#ended.add(other.circuit);
    }
  }

  /** One of a vertex's firings has ended. */
  release(vertex: Vertex, end: Moment): void {
    const standing = this.of(vertex);
    this.#countBusy(standing, -1);
    follow(standing, end);
    follow(this, standing);
    this.#dirty.push(standing);
  }

  /**
   * Has `decide` fire or skip each vertex whose time has come, and tells it of those that nothing reached.
   * It gives whether the vertex fires.
   */
  settle(decide: (standing: Standing) => boolean): void {
    do this.#decideDirty(decide);
    while (this.#beginLap());
  }

  #decideDirty(decide: (standing: Standing) => boolean): void {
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
    if (decide(standing)) this.#countBusy(standing, 1);
    standing.touched = true;
    standing.arrived = standing.token = false;
    for (const link of standing.fresh.splice(0)) this.#awaitAgain(link);
  }

  /** Lets go of what a settled lap has held, and tells whether there was such a lap. */
  #beginLap(): boolean {
    const circuit =
      this.#holding.size > 0 && this.#holding.values().find((holder) => this.#lap(holder).open === 0);
    if (!circuit) return false;
    this.#holding.delete(circuit);
    // A join that is still waiting must not take an old value where this lap is about to bring a new one.
    for (const member of circuit.members) for (const link of this.of(member).fresh) this.#awaitAgain(link);
    // A lap sees all of the one before, its side branches included.
    const standings = Array.from(circuit.members, (member) => this.of(member));
    const past = standings.map((standing) => standing.past).reduce((all, one) => all.join(one));
    for (const standing of standings) standing.past = past;
    const held = this.#lap(circuit).held.splice(0);
    if (!this.#ended.has(circuit)) for (const { deliver } of held) deliver();
    for (const { from } of held) this.#countLive(from.cycle as Cycle, false, this.#dirty);
    return true;
  }

  #awaitAgain(link: Link): void {
    if (this.#isFresh[link.index] && this.#isLive[link.index]) this.of(link.to).awaited++;
    this.#isFresh[link.index] = false;
  }

  #lap(circuit: Circuit): Lap {
    const lap = this.#laps.get(circuit) ?? { open: 0, held: [] };
    this.#laps.set(circuit, lap);
    return lap;
  }

  #countBusy(standing: Standing, change: number): void {
    const { circuit } = standing.vertex;
    standing.busy += change;
    this.busy += change;
    if (circuit) this.#lap(circuit).open += change;
  }

  /** An `iterOut` is not decided on here: it fires when all else has settled. */
  #isCloser({ vertex }: Standing): boolean {
    return vertex.node === this.level.loop?.iterOut;
  }

  /** A vertex in a cycle is not called skipped while another lap may reach it. */
  #mayComeRound({ vertex: { cycle } }: Standing): boolean {
    return cycle !== undefined && (this.#liveInCycle.get(cycle) ?? 0) > 0;
  }

  #raise(raised: Standing[]): void {
    for (const next of raised) if (!next.live && !this.#isCloser(next)) this.#setLive(next, true, raised);
  }

  #setLive(standing: Standing, live: boolean, affected: Standing[]): void {
    const { feeds, cycle } = standing.vertex;
    standing.live = live;
    for (const link of feeds) this.#setLinkLive(link, live, affected);
    if (cycle) this.#countLive(cycle, live, affected);
  }

  #countLive(cycle: Cycle, live: boolean, affected: Standing[]): void {
    const count = (this.#liveInCycle.get(cycle) ?? 0) + (live ? 1 : -1);
    this.#liveInCycle.set(cycle, count);
    if (count === Number(live)) for (const link of cycle.feeds) this.#setLinkLive(link, live, affected);
    if (count === 0) for (const member of cycle.members) affected.push(this.of(member));
  }

  #setLinkLive(link: Link, live: boolean, affected: Standing[]): void {
    const { from, to } = link;
    const target = this.of(to);
    const change = live ? 1 : -1;
    this.#isLive[link.index] = live;
    target.liveLinks += change;
    if (!this.#isFresh[link.index]) target.awaited += change;
    // A vertex comes after all that it has waited for, whether or not that delivered.
    if (!live) follow(target, this.of(from));
    if (to.circuit && !from.circuit) this.#lap(to.circuit).open += change;
    affected.push(target);
  }
}
