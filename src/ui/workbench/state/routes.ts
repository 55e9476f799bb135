import { HOME, NEW_GRAPH, pathOf } from "./navigation";
import type { Workbench } from "./workbench";

/** Shows what the URL's fragment names, now and after each back or forward, until the signal aborts. */
export function followUrl(workbench: Workbench, signal: AbortSignal): void {
  const follow = (): Promise<void> =>
    workbench.attempt(async () => {
      const { hash } = location;
      const show = await loadRoute(workbench, hash);
      // The person may have gone elsewhere while it was loading.
      if (location.hash === hash) show();
    });
  addEventListener("popstate", follow, { signal });
  follow();
}

/** Loads what a fragment such as `#/run/<id>?step=3` names, and gives the function that shows it. */
async function loadRoute(workbench: Workbench, hash: string): Promise<() => void> {
  const { navigation, saved } = workbench;
  const [, kind, id = ""] = pathOf(hash).split("/");
  await saved.opened;
  if (kind === "run") {
    const run = await workbench.load(id);
    return () => {
      const openRun = workbench.show(run);
      openRun.selection.restore(new URLSearchParams(hash.split("?")[1]), openRun.run.value.steps);
    };
  }
  if (hash === NEW_GRAPH) return () => navigation.edit();
  if (kind === "graph") {
    const graph = await saved.loadGraph(id);
    return () => navigation.edit(graph);
  }
  if (kind === "edit") {
    const screen = await workbench.editorOf(await workbench.load(id));
    return () => navigation.go(screen, "replaceState");
  }
  if (kind === "link") {
    const graph = (await import("../../sharing/link")).graphIn(hash);
    return () => navigation.go({ hash, graph: { graph } });
  }
  return () => {
    // Going home from home would clear a notice from the start, such as that the store could not be opened.
    if (kind || navigation.screen.value.hash !== HOME) navigation.go({ hash: pathOf(hash) });
  };
}
