import { importGraph, isWellFormed } from "../../../index";
import type { Picked } from "../../attachments/picked";
import type { Workbench } from "./workbench";

const MAX_SNIFFED_BYTES = 2 ** 22;

/** Opens a dropped run or graph. Any other files go to the box on screen that takes them, or else to the task box. */
export async function takeFiles(workbench: Workbench, picked: Picked[]): Promise<unknown> {
  const only = picked.length === 1 ? picked[0]?.source : undefined;
  if (only instanceof File && (isExportedRun(only) || (await isGraph(only)))) return workbench.import(only);
  if (workbench.fileBox) return workbench.fileBox(picked);
  const { openRun } = workbench.navigation.screen.value;
  workbench.navigation.goHome();
  if (openRun) workbench.notify("That run takes no further files, so they went to a new task.");
  return workbench.draft.attachments.add(picked);
}

/** A browser may have numbered it, as in "Sums.tabloom (1).zip". */
const isExportedRun = ({ name }: File): boolean => /\.tabloom( ?\(\d+\)|[ -]\d+)?\.zip$/i.test(name);

async function isGraph(file: File): Promise<boolean> {
  if (!/\.json$/i.test(file.name) || file.size > MAX_SNIFFED_BYTES) return false;
  const text = await file.text();
  try {
    return isWellFormed(importGraph(text));
  } catch {
    // A broken file that looks like a graph is opened too, so that the person is told where it is broken.
    return text.includes('"nodes"') && text.includes('"sourceHandle"');
  }
}
