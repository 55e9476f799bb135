// Deleting asks for no confirmation. It offers Undo instead, for as long as its notice is up.
import type { RunSummary, SavedGraph } from "../../../index";
import { titleOfGraph } from "../../kit/format";
import type { Notice } from "../../state/frontend";
import type { Workbench } from "./workbench";

type Undo = () => unknown;

/** What each notice's Undo brings back: all that was deleted while it, or the ones that it replaced, were up. */
const undosOf = new WeakMap<Notice, Undo[]>();

export async function deleteRun(workbench: Workbench, { id, title }: RunSummary): Promise<void> {
  const { store, saved } = workbench;
  await workbench.live.value.get(id)?.stop();
  const unsaved = saved.unsaved(id);
  // A run that cannot be read can still be deleted, though not brought back.
  const run = unsaved?.run.value ?? (await store?.load(id).catch(() => undefined));
  await store?.delete(id);
  saved.forgetUnsaved(id);
  workbench.freeSandboxes();
  offerUndo(workbench, id, title, () => {
    if (unsaved) saved.keepUnsaved(unsaved);
    return run && store?.save(run).then(() => store.rename(id, title));
  });
}

export async function deleteGraph(workbench: Workbench, { id }: SavedGraph): Promise<void> {
  const graphs = workbench.store?.graphs;
  const saved = await graphs?.get(id);
  await graphs?.delete(id);
  if (saved) offerUndo(workbench, id, titleOfGraph(saved.graph), () => graphs?.save(saved));
}

function offerUndo(workbench: Workbench, id: string, title: string, undo: Undo): void {
  const { navigation, notice } = workbench;
  const undos = [...((notice.value && undosOf.get(notice.value)) ?? []), undo];
  if (navigation.screen.value.hash.endsWith(`/${id}`)) navigation.goHome();
  const offer = {
    text: undos.length > 1 ? `${undos.length} items were deleted.` : `“${title.slice(0, 60)}” was deleted.`,
    undo: () => workbench.attempt(() => Promise.all(undos.map((one) => one()))),
  };
  undosOf.set(offer, undos);
  notice.value = offer;
}
