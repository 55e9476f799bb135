import { type Graph, importGraph, TabloomError } from "../../index";

/** UTF-8 takes up to three bytes for each of the characters that `importGraph` allows. */
const MAX_BYTES = 3 * 64 * 2 ** 20;

/** Reads a graph's file. `Blob.text()` would replace what is not UTF-8 in silence. */
export async function readGraph(file: Blob): Promise<Graph> {
  if (file.size > MAX_BYTES)
    throw new TabloomError("GRAPH_INVALID", `A graph file may have ${MAX_BYTES / 2 ** 20} MB.`);
  const bytes = await file.arrayBuffer();
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new TabloomError("GRAPH_INVALID", "The graph file is not UTF-8 text. Save it again as UTF-8.");
  }
  if (/^\{\s*("format": ?"tabloom-run"|"version": ?1,\s*"runs")/.test(text))
    throw new TabloomError(
      "GRAPH_INVALID",
      "This file is part of an unpacked run or backup. Zip its folder, and open that.",
    );
  return importGraph(text);
}
