import { type Graph, importRun, openStore, type Run, type Store } from "../../index";
import { readGraph } from "../sharing/graph-file";
import type { WidgetOptions } from "./options";

/** What an element's `src`, `graph` and `store` come to. With no graph, the element runs an agent. */
export interface Source {
  graph?: Graph;
  /** A run to show at first: an exported one, or the last that the store has. */
  run?: Run;
  store?: Store;
  /** Notes which run to show after a reload. */
  remember?(id: string | undefined): void;
}

export async function openSource({ graph, src, store: name, id, query }: WidgetOptions): Promise<Source> {
  if (graph && typeof graph !== "object")
    throw new TypeError("The graph must be an object. Parse it, or give its URL as src.");
  const source: Source = src && !graph ? await fetchSource(src) : { graph };
  if (!name) return source;

  const store = await openStore(name);
  // Elements may share a store, and each has a run of its own.
  const key = `${name}:shown:1:${JSON.stringify(id || [graph ? graph.name : src, query])}`;
  const last = await store.load(ifAllowed(() => localStorage.getItem(key)) ?? "").catch((error) => {
    if (error.code === "RUN_NOT_FOUND") return;
    store.close();
    throw error;
  });
  // The page may have changed its graph since that run.
  const isSameGraph = last && JSON.stringify(last.graph) === JSON.stringify(source.graph);
  return {
    ...source,
    store,
    run: isSameGraph ? last : source.run,
    remember: (shown) => ifAllowed(() => localStorage.setItem(key, shown ?? "")),
  };
}

/** The host's page may have filled localStorage, or be denied it. Runs are stored all the same. */
function ifAllowed<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

async function fetchSource(src: string): Promise<Source> {
  const { hash } = new URL(src, document.baseURI);
  if (hash.startsWith("#/link/")) return { graph: (await import("../sharing/link")).graphIn(hash) };
  const response = await fetch(src).catch(() => undefined);
  if (!response?.ok) {
    const cause = response ? `status ${response.status}` : "no answer that this page may read";
    throw new Error(`${src.split("?")[0]} could not be fetched (${cause}).`);
  }
  const file = await response.blob();
  const isZip = (await file.slice(0, 2).text()) === "PK";
  if (!isZip) return { graph: await readGraph(file) };
  const run = await importRun(file);
  return { run, graph: run.graph as Graph | undefined };
}
