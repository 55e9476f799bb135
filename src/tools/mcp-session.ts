import type { MCPClient } from "@ai-sdk/mcp";
import { abortable } from "../base/async";
import { messageOf } from "../base/errors";
import { disableZodCompiler, fetchFor } from "../base/sdk/sdk-support";

/** A connection to an MCP server, which is opened again when the server has forgotten it. */
export class McpSession {
  #client?: Promise<MCPClient>;
  #isClosed = false;

  constructor(
    private readonly address: URL,
    private readonly headers: Record<string, string> | undefined,
    private readonly timeoutMs: number,
  ) {}

  /** A server that no longer knows the session has done nothing with the request, so it is safe to send again. */
  async send<Result>(request: (client: MCPClient) => Promise<Result>): Promise<Result> {
    const opening = this.#open();
    const client = await opening;
    try {
      return await request(client);
    } catch (error) {
      if (!isSessionLost(error)) throw error;
      // The old client is not closed, since that would cut off the other requests that are about to learn the same.
      if (this.#client === opening) this.#client = undefined;
      return request(await this.#open());
    }
  }

  /** Like `send`, for a request that a server in good health answers at once. */
  sendBriefly<Result>(request: (client: MCPClient) => Promise<Result>): Promise<Result> {
    const signal = AbortSignal.timeout(this.timeoutMs);
    return abortable(this.send(request), signal).catch((error) => {
      throw signal.aborted ? this.#explain(error, signal) : error;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await (await this.#client?.catch(() => undefined))?.close();
  }

  #open(): Promise<MCPClient> {
    if (this.#isClosed) return Promise.reject(new Error("The connection to the MCP server has been closed."));
    this.#client ??= this.#connect().catch((error) => {
      this.#client = undefined;
      throw error;
    });
    return this.#client;
  }

  async #connect(): Promise<MCPClient> {
    await disableZodCompiler();
    const { createMCPClient } = await import("@ai-sdk/mcp");
    const { address, headers } = this;
    const signal = AbortSignal.timeout(this.timeoutMs);
    const create = (protocolVersionDiscovery: boolean): Promise<MCPClient> =>
      createMCPClient({
        clientName: "tabloom",
        transport: {
          type: "http",
          url: address.origin + address.pathname,
          headers,
          fetch: fetchFor(address),
        },
        protocolVersionDiscovery,
        initializationOptions: { signal },
      });
    // Discovery sends the header Mcp-Method, which the CORS settings of an older server do not allow.
    return create(true)
      .catch((error) => (signal.aborted || isUnauthorised(error) ? Promise.reject(error) : create(false)))
      .catch((error) => Promise.reject(this.#explain(error, signal)));
  }

  #explain(error: unknown, timeout: AbortSignal): Error {
    if (timeout.aborted) return new Error(`The MCP server did not answer in ${this.timeoutMs / 1000} s.`);
    const advice = isUnauthorised(error)
      ? "The MCP server wants a valid token, and has refused this one or had none."
      : statusOf(error)
        ? "The MCP server answered with an error. Check its address, which often ends in /mcp."
        : "The MCP server did not answer. Check its address, and that it allows this page (CORS).";
    return new Error(`${advice} ${messageOf(error)}`);
  }
}

const statusOf = (error: unknown): number | undefined => Object(error).statusCode;

const isUnauthorised = (error: unknown): boolean => statusOf(error) === 401 || statusOf(error) === 403;

/** The specification has 404 for this. Servers made after its SDK's examples answer 400. */
function isSessionLost(error: unknown): boolean {
  return statusOf(error) === 404 || (statusOf(error) === 400 && /session/i.test(messageOf(error)));
}
