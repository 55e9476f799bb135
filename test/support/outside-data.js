import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

/** Other projects' real files, as `[path, text]`, from a subfolder of the one that `npm run test:data` was given. */
export function outsideFiles(name, encoding = "utf8") {
  const folder = join(process.env.TABLOOM_DATA, name);
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(folder, path), readFileSync(path, encoding)]);
}
