// npm run bench [-- PART [PATTERN]]: prints the tables of docs/speed.md, or one part's rows whose titles match.
import { cpus } from "node:os";
import { files } from "./files.js";
import { scaling } from "./scaling.js";
import { screens } from "./screens.js";
import { sideBySide } from "./side-by-side.js";
import { wide } from "./wide.js";

const PARTS = { peers: sideBySide, scaling, wide, screens, files };
const [part, pattern = ""] = process.argv.slice(2);
if (part && !(part in PARTS)) throw new Error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);

console.log(`${cpus().length} cores, ${cpus()[0].model}`);
for (const measure of part ? [PARTS[part]] : Object.values(PARTS))
  await measure((title) => new RegExp(pattern).test(title));
