// The public functions whose code is fetched when they are first called.

import * as is from "../base/options";
import type { ModelFacts } from "../contracts/model";
import type { ModelConfig } from "../model/config";
import type { ModelCache } from "../model/wllama/wllama-cache";
import type { Run } from "../run/run";
import type { Store } from "../store/store";

/** Opens the IndexedDB database of this name, creating it if need be. */
export async function openStore(name = "tabloom"): Promise<Store> {
  return (await import("../store/store")).Store.open(name);
}

/** A zip of the run up to this view, which `importRun` opens on any machine. */
export async function exportRun(run: Run): Promise<Blob> {
  return (await import("../store/archive/archive")).zipRun(run);
}

/** Reads an archive, or a zipped rlmflow run, as a new run. It stores nothing and runs nothing. */
export async function importRun(archive: Blob): Promise<Run> {
  return (await import("../store/archive/archive")).unzipRun(archive);
}

/** Makes one small call. Rejects with the cause and the fix, and with `fault` for the kind of cause. */
export async function testModel(config: ModelConfig, options: { signal?: AbortSignal } = {}): Promise<void> {
  const { signal } = is.checked("testModel", is.SIGNAL_ONLY, options);
  return (await import("../model/providers/probe")).test(config, signal);
}

/** The names of the models that an endpoint offers. */
export async function listModels(config: Omit<ModelConfig, "model">): Promise<string[]> {
  return (await import("../model/providers/probe")).list(config);
}

/** A model's price and the size of its context, as far as the price list that comes with Tabloom has them. */
export async function lookUpModel(config: ModelConfig): Promise<ModelFacts> {
  return (await import("../model/providers/probe")).factsOf(config);
}

/** The models that `wllama` has on this device. */
export async function openModelCache(): Promise<ModelCache> {
  return new (await import("../model/wllama/wllama-cache")).ModelCache();
}
