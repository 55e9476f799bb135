// The files that a firing needs as text: those on its wires, and those among the graph's inputs, which are its `data`.
import type { Json, JsonObject } from "../../base/json";
import { MAX_TEXT_BYTES } from "../../files/file-view";
import { bytesIn, openFiles } from "../../files/open-files";
import { referentsIn, unreadOf } from "../../files/references";
import type { RunFiles } from "../../files/run-files";
import type { Firing, WalkView } from "../../graph/execute/firing";

/** What a node is given. */
export interface NodeValues {
  /** What is on its wires. */
  inputs: JsonObject;
  /** The walk's inputs. */
  data: JsonObject;
}

const openedData = new WeakMap<WalkView, Promise<JsonObject>>();

/** A node that says which fields of `data` it reads gets just those opened. */
export async function openFor({ node, inputs, walk }: Firing, files: RunFiles): Promise<NodeValues> {
  const names = node.type.reads?.(node.config);
  // A template's `message` has all of the data in it.
  const data =
    names && !names.includes("message")
      ? openSome(walk.inputs, files, (name) => names.includes(name))
      : openWhatFits(walk, files);
  const [opened, ofWalk] = await Promise.all([openFiles(inputs, files), data]);
  return { inputs: Object.freeze(opened) as JsonObject, data: ofWalk };
}

/** Once for each walk. An input for which there is no room stays a reference. */
function openWhatFits(walk: WalkView, files: RunFiles): Promise<JsonObject> {
  let room = MAX_TEXT_BYTES;
  const fits = (_: string, value: Json): boolean => {
    const bytes = bytesIn(value, files);
    if (bytes > room) return false;
    room -= bytes;
    return true;
  };
  const data = openedData.get(walk) ?? openSome(walk.inputs, files, fits);
  openedData.set(walk, data);
  data.catch(() => openedData.delete(walk));
  return data;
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
  return referentsIn(value, files.inputs)
    .flatMap(unreadOf)
    .map(({ path, reason }) => `"${path}" was not read. ${reason}`);
}
