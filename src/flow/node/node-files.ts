// The files that a firing needs as text: those on its wires, and those among the graph's inputs, which are its `data`.
import type { Json, JsonObject } from "../../base/json";
import { fitsInMemory, openFiles, referentsIn } from "../../files/open-files";
import { unreadOf } from "../../files/references";
import type { RunFiles } from "../../files/run-files";
import type { Firing } from "../../graph/execute/firing";

/** What a node is given. */
export interface NodeValues {
  /** What is on its wires. */
  inputs: JsonObject;
  /** The walk's inputs. */
  data: JsonObject;
}

/** A node that says which `data` it reads gets just those opened. Any other gets all that fit, and references for the rest. */
export async function openFor({ node, inputs, walk }: Firing, files: RunFiles): Promise<NodeValues> {
  const names = node.type.reads?.(node.config);
  const isWanted = (name: string, value: Json): boolean =>
    names ? names.includes(name) : fitsInMemory(value, files);
  return {
    inputs: Object.freeze(await openFiles(inputs, files)) as JsonObject,
    data: await openSome(walk.inputs, files, isWanted),
  };
}

export async function openSome(
  values: JsonObject,
  files: RunFiles,
  isWanted: (name: string, value: Json) => boolean,
): Promise<JsonObject> {
  const entries = Object.entries(values).map(async ([name, value]) => [
    name,
    isWanted(name, value) ? await openFiles(value, files) : value,
  ]);
  return Object.fromEntries(await Promise.all(entries));
}

/** What a node goes without when it takes this value: the files of a folder that could not be read. */
export function unreadIn(value: Json, files: RunFiles): string[] {
  return referentsIn(value, files)
    .flatMap(unreadOf)
    .map(({ path, reason }) => `"${path}" was not read. ${reason}`);
}
