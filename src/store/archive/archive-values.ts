// Unpacks the lines of an archive. `Packer.unpack` reads the same format, but trusts it, since it is on the path of
// every stored event and every call from a sandbox. An archive may come from anyone, and its large values could refer
// to themselves, or each to the one before it twice over. So this takes only what `Packer.pack` could have written.
import type { Json } from "../../base/json";
import { ENVELOPE, MAX_DEPTH, mayBeSetAside, setField } from "../../base/packing/packing";
import { ARCHIVE_LIMITS } from "./folder";

/** How deep large values may lie in one another. */
const MAX_LEVELS = 100;

interface Unpacked {
  value: Json;
  /** Its length as JSON, with each input or graph inside it written out. */
  length: number;
}

export class ArchiveValues {
  /** The length of the large values that have been read as JSON. */
  parsedLength = 0;
  readonly #unpacked = new Map<number, Unpacked>();
  /** The large value that is being read. It may refer only to those with a lower index. */
  #current = { index: Infinity, length: 0, level: 0 };

  constructor(private readonly texts: readonly string[]) {}

  unpack(line: string): Json {
    return this.#parse(line, "", 0);
  }

  /** It works through a list and does not recurse, since a worker's stack is shallower than a value may be. */
  #parse(json: string, outerKey: string, outerDepth: number): Json {
    const root: Json = JSON.parse(json);
    const holders = [{ holder: root, key: outerKey, depth: outerDepth }];
    for (const { holder, key, depth } of holders) {
      if (typeof holder !== "object" || holder === null) continue;
      if (depth > MAX_DEPTH + ENVELOPE) throw new Error(`"${key}" is nested over ${MAX_DEPTH} deep.`);
      const isList = Array.isArray(holder);
      const fields = holder as Record<string, Json>;
      for (const name of isList ? holder.keys() : Object.keys(holder)) {
        const part = fields[name];
        const partKey = isList ? key : String(name);
        if (typeof part === "object") holders.push({ holder: part, key: partKey, depth: depth + 1 });
        else if (part === Infinity || part === -Infinity)
          throw new Error(`"${partKey}" is too large a number.`);
        else if (typeof part === "string" && part[0] === "\0") {
          const mayBeJson = !isList && mayBeSetAside(holder, key, partKey);
          setField(fields, String(name), this.#resolve(part, partKey, depth + 1, mayBeJson));
        }
      }
    }
    return root;
  }

  /** The value of a reference: `\0t3` is text 3 itself, and `\0j3` is text 3 read as JSON. */
  #resolve(reference: string, key: string, depth: number, mayBeJson: boolean): Json {
    const [, kind, digits] = /^.([tj])(\d{1,9})$/.exec(reference) ?? [];
    const index = Number(digits);
    const text = this.texts[index];
    if (text === undefined) throw new Error(`The large value of "${key}" is missing.`);
    if (kind === "t") return text;
    const outer = this.#current;
    if (!mayBeJson || index >= outer.index)
      throw new Error(`Large value ${index} does not belong at "${key}".`);
    let unpacked = this.#unpacked.get(index);
    if (!unpacked) {
      if (outer.level === MAX_LEVELS)
        throw new Error(`Its inputs lie over ${MAX_LEVELS} deep in one another.`);
      this.parsedLength += text.length;
      this.#current = { index, length: text.length, level: outer.level + 1 };
      unpacked = { value: this.#parse(text, key, depth), length: this.#current.length };
      if (unpacked.length > ARCHIVE_LIMITS.textBytes)
        throw new Error(`Large value ${index} comes to over ${ARCHIVE_LIMITS.textBytes / 2 ** 30} GB.`);
      this.#unpacked.set(index, unpacked);
      this.#current = outer;
    }
    outer.length += unpacked.length;
    return unpacked.value;
  }
}
