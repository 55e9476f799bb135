import { editor } from "./editor.js";
import { js } from "./scripted.js";
import { standIn } from "./stand-in.js";

/** The workbench, set up with a stand-in provider that gives these cells in turn. */
export async function withCells(built, cells) {
  const provider = await standIn("ollama", cells.map(js));
  const app = editor(await built.open("/dist/site/"));
  await app.useServer(provider.model.baseUrl);
  return { ...app, ...provider, main: app.page.getByRole("main") };
}
