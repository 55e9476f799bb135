// Files on disk, and the ways in which a person gives them to a page and takes them from it.
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** Writes files, by path, in a folder that lasts as long as the test. Gives a function from such a path to the real one. */
export async function onDisk(files) {
  const root = await mkdtemp(join(tmpdir(), "tabloom-files-"));
  onTestFinished(() => rm(root, { recursive: true, force: true }));
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), content);
  }
  return (path) => join(root, path);
}

/** Drops files and folders from the disk on an element, as the operating system would. */
export async function drop(target, ...files) {
  const { x, y, width, height } = await target.boundingBox();
  const session = await target.page().context().newCDPSession(target.page());
  const drag = { x: x + width / 2, y: y + height / 2, data: { items: [], files, dragOperationsMask: 1 } };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await session.send("Input.dispatchDragEvent", { type, ...drag });
  await session.detach();
}

/** Puts a picture on the clipboard, as taking a screenshot does, and pastes it. */
export async function pasteScreenshot(page) {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate(async () => {
    const canvas = new OffscreenCanvas(64, 48);
    canvas.getContext("2d").fillRect(8, 8, 20, 20);
    await navigator.clipboard.write([new ClipboardItem({ "image/png": await canvas.convertToBlob() })]);
  });
  await page.keyboard.press("ControlOrMeta+v");
}

/** Presses a button, and gives the file that the page then saves. */
export async function saved({ page, press }, label) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(label)]);
  return { name: download.suggestedFilename(), buffer: await readFile(await download.path()) };
}
