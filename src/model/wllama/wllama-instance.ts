// The one model that a page holds in memory, whichever Flow asks: a second would take gigabytes more.
import {
  type ChatCompletionChunk,
  type ChatCompletionParams,
  LogLevel,
  Wllama,
  WllamaError,
} from "@wllama/wllama";
import wasmUrl from "@wllama/wllama/esm/wasm/wllama.wasm?url&no-inline";
import { messageOf } from "../../base/errors";
import type { ModelConfig } from "../config";
import { ModelError } from "../model-error";
import { isGguf, ModelCache } from "./wllama-cache";

const IDLE_MS = 10 * 60_000;
/** A Web Lock serves as the queue of calls, since an aborted call leaves it. The random name keeps it to this page. */
const QUEUE = `tabloom:wllama:${crypto.randomUUID()}`;

interface Weights {
  /** Equal for the same contents. */
  id: Blob | string;
  files: Blob[];
}

let loaded: { wllama: Wllama; id: Weights["id"]; contextTokens?: number } | undefined;
let idleTimer: ReturnType<typeof setTimeout> | undefined;

/** Streams one chat completion, after those that were asked for earlier. */
export async function complete(
  config: ModelConfig,
  params: ChatCompletionParams,
  signal: AbortSignal,
  onData: (chunk: ChatCompletionChunk) => void,
): Promise<void> {
  const { id, files } = await weightsOf(config, signal);
  const { contextTokens } = config;
  await navigator.locks.request(QUEUE, { signal }, async () => {
    clearTimeout(idleTimer);
    try {
      if (loaded?.id !== id || loaded.contextTokens !== contextTokens) {
        await unload();
        loaded = { wllama: await load(files, contextTokens), id, contextTokens };
      }
      await loaded.wllama.createChatCompletion({ ...params, stream: true, abortSignal: signal, onData });
    } catch (error) {
      // Anything but a refusal or an abort may have left the WebAssembly instance dead.
      if (!(error instanceof WllamaError || signal.aborted)) await unload();
      throw error;
    } finally {
      idleTimer = setTimeout(unload, IDLE_MS);
    }
  });
}

async function weightsOf(config: ModelConfig, signal: AbortSignal): Promise<Weights> {
  const { file } = config;
  if (file) return { id: file, files: [file] };
  const files = await new ModelCache().open(config, signal);
  return { id: files.map(({ name, lastModified }) => `${name} ${lastModified}`).join(), files };
}

async function load(files: Blob[], contextTokens?: number): Promise<Wllama> {
  const workerFailed = Promise.withResolvers<never>();
  let cause = "";
  // wllama only logs why a model does not load, and that its worker did not start.
  const error = (entry: unknown): void => {
    if (entry instanceof Event)
      workerFailed.reject(new Error("Its worker failed. The page's CSP must allow `worker-src blob:`."));
    else cause ||= messageOf(entry);
  };
  const wllama = new Wllama({ default: wasmUrl }, { logger: { debug() {}, log() {}, warn() {}, error } });
  // Some browsers would otherwise be sent to a CDN for another build.
  wllama.setCompat(null);
  try {
    if ((await Promise.all(files.map(isGguf))).includes(false)) throw new Error("It is not a GGUF file.");
    await checkWasm();
    const options = {
      n_ctx: contextTokens,
      n_parallel: 1,
      jinja: true,
      ctx_shift: false,
      log_level: LogLevel.ERROR,
    };
    await Promise.race([wllama.loadModel(files, options), workerFailed.promise]);
    if (!wllama.getLoadedContextInfo().n_vocab) throw new Error(cause || "llama.cpp refused the file.");
    return wllama;
  } catch (thrown) {
    await wllama.exit();
    throw new ModelError("load", messageOf(thrown));
  }
}

/** wllama would wait for ever on WebAssembly that its worker cannot fetch or compile. */
async function checkWasm(): Promise<void> {
  try {
    const response = await fetch(wasmUrl);
    if (!response.ok) throw new Error(`status ${response.status}`);
    await WebAssembly.compile(await response.arrayBuffer());
  } catch (error) {
    throw new Error(`${wasmUrl} could not be fetched, or this browser cannot run it: ${messageOf(error)}`);
  }
}

async function unload(): Promise<void> {
  const wllama = loaded?.wllama;
  loaded = undefined;
  await wllama?.exit();
}
