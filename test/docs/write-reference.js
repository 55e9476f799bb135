// npm run docs:reference
import { writeFileSync } from "node:fs";
import { makeReference, REFERENCE } from "./reference.js";

const { markdown, undocumented } = makeReference();
writeFileSync(REFERENCE, markdown);
console.log(`Wrote ${REFERENCE}.`);
if (undocumented.length > 0) console.log(`These exports have no doc comment: ${undocumented.join(", ")}`);
