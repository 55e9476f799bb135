import { computed, signal } from "@preact/signals";
import type { McpConnection } from "../../../index";
import { connectServer } from "../../settings/mcp";
import type { Server } from "../../settings/settings";

/** How long a run waits for a second try at a server that has failed before. */
const RETRY_WAIT_MS = 2000;

const keyOf = (server: Server): string => JSON.stringify(server);

/** The connections to the MCP servers in the settings. */
export class McpConnections {
  /** By each server's `keyOf`, so that any change to its settings makes a new connection. */
  readonly #connections = signal<ReadonlyMap<string, McpConnection>>(new Map());
  readonly tools = computed(() => [...this.#connections.value.values().flatMap(({ tools }) => tools)]);
  #wanted: Server[] = [];
  /** Rounds of opening and closing run one after another. This is the last of them. */
  #queue: Promise<void> = Promise.resolve();
  /** The round that followed the latest settings. */
  #connected = this.#queue;
  /** A later round, while it tries again the servers that failed. */
  #retrying?: Promise<void>;

  constructor(private readonly onError: (text: string) => void) {}

  /** Follows new settings. A server that has not changed keeps its connection, so a run under way keeps its tools. */
  connect(servers: Server[]): void {
    this.#wanted = servers.filter(({ isOff }) => !isOff);
    this.#connected = this.#enqueue();
  }

  /** Resolves once each server has answered or failed. One that had failed is tried again, and waited for briefly. */
  async ready(): Promise<void> {
    await this.#connected;
    if (this.#wanted.every((server) => this.#connections.value.has(keyOf(server)))) return;
    this.#retrying ??= this.#enqueue().finally(() => {
      this.#retrying = undefined;
    });
    await Promise.race([this.#retrying, new Promise((resolve) => setTimeout(resolve, RETRY_WAIT_MS))]);
  }

  #enqueue(): Promise<void> {
    this.#queue = this.#queue.then(() => this.#reconcile());
    return this.#queue;
  }

  /** Opens the connections that are wanted, and closes the rest. */
  async #reconcile(): Promise<void> {
    const old = this.#connections.value;
    const next = new Map<string, McpConnection>();
    await Promise.all(
      this.#wanted.map(async (server) => {
        try {
          next.set(keyOf(server), old.get(keyOf(server)) ?? (await connectServer(server)));
        } catch (error) {
          this.onError(`${server.name}: ${(error as Error).message}`);
        }
      }),
    );
    for (const [key, { close }] of old) {
      if (next.has(key)) continue;
      close().catch(() => {
        // The connection is not wanted any more, whatever its server says.
      });
    }
    // New tools make new Flows, so the signal is left alone if nothing has changed.
    if (old.size !== next.size || old.keys().some((key) => !next.has(key))) this.#connections.value = next;
  }
}
