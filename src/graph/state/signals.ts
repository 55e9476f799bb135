import type { Level, Vertex } from "../compiled-graph";
import { reach } from "../structure/search";
import type { Containers } from "./containers";

interface PendingSignal {
  name: string;
  level: Level;
  /** Its sender, and the vertices that wait for that. */
  behind: Set<Vertex>;
  /** The containers that it has yet to reset. */
  containers: Set<string>;
}

/**
 * Signals on their way. One reaches a container just before the first user that follows its sender, or else once
 * the level has settled. So timing has no say, and a container never changes under a node that is using it.
 */
export class Signals {
  readonly #pending = new Set<PendingSignal>();

  constructor(private readonly containers: Containers) {}

  /** The sender's own containers have had the signal already, in its place among the sender's writes. */
  send(name: string, sender: Vertex): void {
    const containers = this.containers.listeningTo(name).filter((id) => !sender.containers.has(id));
    this.#post(name, sender, new Set(containers));
  }

  /** What takes a token by a handover follows the vertex that gave it. */
  followHandover(from: Vertex, to: Vertex): void {
    this.#extend(to, (behind) => behind.has(from));
  }

  /** A lap follows all of the one before. */
  followLap(to: Vertex): void {
    this.#extend(to, (behind) => behind.values().some((vertex) => to.region?.members.has(vertex)));
  }

  landBefore(user: Vertex): void {
    if (user.containers.size === 0) return;
    for (const signal of this.#pending) if (signal.behind.has(user)) this.#land(signal, user.containers);
  }

  /** A level has settled. A loop sends on, as its own, what is for containers that it does not hold. */
  landAfter(level: Level): void {
    for (const signal of this.#pending) {
      if (signal.level !== level) continue;
      const around = level.loop?.vertex;
      this.#land(signal, around?.containers ?? signal.containers);
      this.#pending.delete(signal);
      if (around) this.#post(signal.name, around, signal.containers);
    }
  }

  landAll(): void {
    for (const signal of this.#pending) this.#land(signal, signal.containers);
  }

  #extend(to: Vertex, follows: (behind: Set<Vertex>) => boolean): void {
    for (const { behind } of this.#pending)
      if (follows(behind)) for (const vertex of behindOf(to)) behind.add(vertex);
  }

  #post(name: string, sender: Vertex, containers: Set<string>): void {
    if (containers.size > 0)
      this.#pending.add({ name, level: sender.level, behind: behindOf(sender), containers });
  }

  #land(signal: PendingSignal, containers: Set<string>): void {
    this.containers.reset(
      signal.name,
      [...containers].filter((id) => signal.containers.delete(id)),
    );
    if (signal.containers.size === 0) this.#pending.delete(signal);
  }
}

function behindOf(vertex: Vertex): Set<Vertex> {
  return reach([vertex], ({ onward }) => onward);
}
