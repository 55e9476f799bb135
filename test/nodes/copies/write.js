// Copies `prompt` and `chat` out of the source, as a user might, with every import from elsewhere turned into one from
// "tabloom". The Vitest project "copies" then runs their tests on the copies.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const FROM = "src/nodes/builtin";
const TO = "test/nodes/copies/written";

export default function writeCopies() {
  rmSync(TO, { recursive: true, force: true });
  mkdirSync(TO);
  for (const file of ["chat.ts", ...readdirSync(`${FROM}/prompt`).map((name) => `prompt/${name}`)]) {
    const copy = readFileSync(`${FROM}/${file}`, "utf8").replace(/from "(?!\.\/)[^"]*"/g, 'from "tabloom"');
    writeFileSync(`${TO}/${basename(file)}`, copy);
  }
}
