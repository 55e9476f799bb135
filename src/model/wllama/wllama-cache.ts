import { CacheManager, getHFModelSource, type Model, ModelManager } from "@wllama/wllama";
import { invalid, messageOf } from "../../base/errors";
import type { ModelConfig } from "../config";
import { ModelError } from "../model-error";

const HUB = "https://huggingface.co/";
const BRANCH = "/resolve/main/";
/** wllama knows a file by its URL, so a file from the user's disk gets one with this prefix. */
const ADDED = "added:/";
const QUIET = { ...console, debug() {} };

/** One entry of a `ModelCache`. */
export interface CachedModel {
  /** What to give as `model`. */
  name: string;
  /** The room that it takes on this device. */
  bytes: number;
  /** False for a download that is under way, or that ended with its tab. */
  complete: boolean;
}

/** The GGUF files that `wllama` has on this device. They are kept in the origin's private file system. */
export class ModelCache {
  readonly #files = new CacheManager();
  readonly #models = new ModelManager({ cacheManager: this.#files, logger: QUIET });

  /** The models by name, unfinished downloads included. */
  async list(): Promise<CachedModel[]> {
    const [models, files] = await Promise.all([this.#models.getModels(), this.#files.list()]);
    const claimed = new Set(models.flatMap(({ files }) => files.map(({ name }) => name)));
    return [
      ...models.map(({ url, size }) => ({ name: nameOf(url), bytes: size, complete: true })),
      ...files
        .filter(({ name }) => !claimed.has(name))
        .map(({ name, size }) => ({ name, bytes: size, complete: false })),
    ].sort((a, b) => a.name.localeCompare(b.name));
  }

  /** Keeps a copy, in place of any of that name, and gives the name to use as `model`. */
  async add(file: File): Promise<string> {
    if (!(await isGguf(file))) throw invalid(`"${file.name}" is not a GGUF file.`);
    const url = ADDED + file.name;
    const metadata = { originalURL: url, originalSize: file.size, etag: "" };
    await this.#writeWhole(url, async () =>
      this.#files.write(await this.#files.getNameFromURL(url), file.stream(), metadata),
    );
    return file.name;
  }

  /** Deletes a model by the name that `list` gives. */
  async delete(name: string): Promise<void> {
    const model = (await this.#models.getModels()).find(({ url }) => nameOf(url) === name);
    await (model ? model.remove() : this.#files.delete(name));
  }

  /**
   * A model's files, downloaded if they are not here.
   * @internal
   */
  async open({ model, onProgress }: ModelConfig, signal: AbortSignal): Promise<File[]> {
    const name = model.trim();
    // Calls and tabs that want the same model wait for one download.
    return navigator.locks.request(`tabloom:model:${name}`, { signal }, async () => {
      const cached = (await this.#models.getModels()).find(({ url }) => isNamed(url, name));
      return (await (cached ?? (await this.#download(name, onProgress, signal))).open()) as File[];
    });
  }

  async #download(name: string, onProgress: ModelConfig["onProgress"], signal: AbortSignal): Promise<Model> {
    if (!name.includes("/")) {
      throw new ModelError(
        "load",
        `"${name}" is not on this device. Pick the file again, or name a model as owner/repository/file.gguf.`,
      );
    }
    let bytes = { loaded: 0, total: 0 };
    const progressCallback = (latest: typeof bytes): void => {
      bytes = latest;
      onProgress?.({ ...bytes, ended: false });
    };
    try {
      progressCallback(bytes);
      const url = await urlOf(name);
      return await this.#writeWhole(url, async () => {
        const model = await this.#models.downloadModel(url, { progressCallback, signal });
        // Some hosts answer any path with a page, which must not stay in the model's place.
        const checks = await Promise.all((await model.open()).map(isGguf));
        if (checks.includes(false)) throw new Error("it is not a GGUF file");
        return model;
      });
    } catch (error) {
      signal.throwIfAborted();
      throw new ModelError(
        "load",
        `"${name}" could not be downloaded: ${messageOf(error)}. Check the name, the connection and the room on this device.`,
      );
    } finally {
      onProgress?.({ ...bytes, ended: true });
    }
  }

  /** If `write` fails, deletes what it has written, so that no part of a model is left behind. */
  async #writeWhole<Result>(url: string, write: () => Promise<Result>): Promise<Result> {
    try {
      return await write();
    } catch (error) {
      for (const part of ModelManager.parseModelUrl(url)) await this.#files.delete(part).catch(() => {});
      throw error;
    }
  }
}

export async function isGguf(file: Blob): Promise<boolean> {
  return (await file.slice(0, 4).text()) === "GGUF";
}

function nameOf(url: string): string {
  if (url.startsWith(ADDED)) return url.slice(ADDED.length);
  return url.startsWith(HUB) && url.includes(BRANCH) ? url.slice(HUB.length).replace(BRANCH, "/") : url;
}

/** `owner/repository`, with `:quantisation` or `/file` after it, or neither. */
function parse(name: string): { repo?: string; quant?: string; path?: string } {
  return /^(?<repo>[\w.-]+\/[\w.-]+)(:(?<quant>[\w-]+)|\/(?<path>.+))?$/.exec(name)?.groups ?? {};
}

/**
 * Whether a cached URL is the model of this name. `owner/repository` is matched here, as Hugging Face cannot be
 * asked offline.
 */
function isNamed(url: string, name: string): boolean {
  const { repo, quant = "", path } = parse(name);
  if (!repo || path) return url === name || nameOf(url) === name;
  const folder = HUB + repo + BRANCH;
  // F16 is not BF16, nor Q6_K Q6_K_L.
  const isOfQuant = !quant || new RegExp(`(^|[^a-z0-9])${quant}(?!\\w)`, "i").test(url.slice(folder.length));
  return url.startsWith(folder) && isOfQuant;
}

async function urlOf(name: string): Promise<string> {
  if (/^https?:\/\//.test(name)) return name;
  const { repo, quant, path } = parse(name);
  if (!repo) throw new Error("it is neither a URL nor a name such as owner/repository/file.gguf");
  return path ? HUB + repo + BRANCH + path : (await getHFModelSource({ repo, quant })).url;
}
