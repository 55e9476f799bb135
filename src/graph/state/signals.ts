// A signal from `context.emit` resets states in containers, including ones that its sender does not use. To reset
// those at once would change them under a parallel branch, at a moment that depends on timing. So the signal waits,
// and lands in a container just before the first user that is downstream of the sender, or else when the level ends.
//
// With `emit -> a` and a parallel `b`, where `a` and `b` use different containers, `a` finds its container reset,
// and that of `b` is reset only once the level has settled.
import type { Level, Vertex } from "../compiled-graph";
import { downstreamOf } from "../structure/regions";
import type { Containers } from "./containers";

interface PendingSignal {
  name: string;
  level: Level;
  /** The vertices that come after it: its sender, and all that waits for that. */
  downstream: Set<Vertex>;
  /** The containers that it has yet to reset. */
  containers: Set<string>;
}

/** The signals of one walk that have been sent and have not landed everywhere. */
export class PendingSignals {
  readonly #pending = new Set<PendingSignal>();

  constructor(private readonly containers: Containers) {}

  /** The sender's own containers are left out: they had the signal in its place among the sender's writes. */
  send(name: string, sender: Vertex): void {
    const others = this.containers.listeningTo(name).filter((id) => !sender.containers.has(id));
    this.#post(name, sender, new Set(others));
  }

  /** A handover is no link, but its target does come after each signal that its giver came after. */
  followHandover(giver: Vertex, target: Vertex): void {
    for (const signal of this.#pending) if (signal.downstream.has(giver)) extend(signal, target);
  }

  /** A new lap, which begins at `first`, comes after each signal that any vertex of the last lap came after. */
  followLap(first: Vertex): void {
    for (const signal of this.#pending)
      if (signal.downstream.values().some((vertex) => vertex.region === first.region)) extend(signal, first);
  }

  /** A vertex is about to start: the signals that it comes after land in its containers. */
  landBefore(user: Vertex): void {
    if (user.containers.size === 0) return;
    for (const signal of this.#pending) if (signal.downstream.has(user)) this.#land(signal, user.containers);
  }

  /** A level has settled. In a loop's body, signals land in the loop's containers, and the loop sends on the rest. */
  landAfter(level: Level): void {
    for (const signal of this.#pending) {
      if (signal.level !== level) continue;
      const loop = level.loop?.vertex;
      this.#land(signal, loop?.containers ?? signal.containers);
      this.#pending.delete(signal);
      if (loop) this.#post(signal.name, loop, signal.containers);
    }
  }

  landAll(): void {
    for (const signal of this.#pending) this.#land(signal, signal.containers);
  }

  #post(name: string, sender: Vertex, containers: Set<string>): void {
    if (containers.size > 0)
      this.#pending.add({ name, level: sender.level, downstream: downstreamOf([sender]), containers });
  }

  #land(signal: PendingSignal, containers: Set<string>): void {
    const due = [...containers].filter((id) => signal.containers.has(id));
    this.containers.reset(signal.name, due);
    for (const id of due) signal.containers.delete(id);
    if (signal.containers.size === 0) this.#pending.delete(signal);
  }
}

function extend({ downstream }: PendingSignal, vertex: Vertex): void {
  for (const other of downstreamOf([vertex])) downstream.add(other);
}
