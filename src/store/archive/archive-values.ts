import type { Json } from "../../base/json";
import { ENVELOPE, MAX_DEPTH, setField } from "../../base/packing/packing";
import { ARCHIVE_LIMITS } from "./folder";

const MAX_LEVELS = 100;

interface Whole {
  value: Json;
  /** Its characters, with each input or graph inside it written out. */
  length: number;
}

/**
 * An archive's large values. `Packer.unpack` trusts its lines; this takes only what `Packer.pack` writes,
 * so that no value holds itself, or doubles at every level.
 */
export class ArchiveValues {
  readonly #wholes = new Map<number, Whole>();
  /** The value that is being read. It may refer only to earlier ones. */
  #open = { index: Infinity, length: 0, level: 0 };

  constructor(private readonly texts: readonly string[]) {}

  unpack(line: string): Json {
    return this.#parse(line, "", 0);
  }

  /** It keeps a list and does not recurse, since a worker's stack is shallower than a value may be. */
  #parse(json: string, outerKey: string, outerDepth: number): Json {
    const root: Json = JSON.parse(json);
    const holders = [{ holder: root, key: outerKey, depth: outerDepth }];
    for (const { holder, key, depth } of holders) {
      if (typeof holder !== "object" || holder === null) continue;
      if (depth > MAX_DEPTH + ENVELOPE) throw new Error(`"${key}" is nested over ${MAX_DEPTH} deep.`);
      const [isList, fields] = [Array.isArray(holder), holder as Record<string, Json>];
      for (const name of isList ? (holder as Json[]).keys() : Object.keys(holder)) {
        const [part, partKey] = [fields[name], isList ? key : String(name)];
        if (typeof part === "object") holders.push({ holder: part, key: partKey, depth: depth + 1 });
        else if (part === Infinity || part === -Infinity)
          throw new Error(`"${partKey}" is too large a number.`);
        else if (typeof part === "string" && part[0] === "\0") {
          const mayBeWhole =
            !isList && (key === "inputs" || (name === "graph" && fields.type === "graph_started"));
          setField(fields, String(name), this.#follow(part, partKey, depth + 1, mayBeWhole));
        }
      }
    }
    return root;
  }

  #follow(reference: string, key: string, depth: number, mayBeWhole: boolean): Json {
    const [, kind, digits] = /^.([tj])(\d{1,9})$/.exec(reference) ?? [];
    const [index, outer] = [Number(digits), this.#open];
    const text = this.texts[index];
    if (text === undefined) throw new Error(`The large value of "${key}" is missing.`);
    if (kind === "t") return text;
    if (!mayBeWhole || index >= outer.index)
      throw new Error(`Large value ${index} does not belong at "${key}".`);
    let whole = this.#wholes.get(index);
    if (!whole) {
      if (outer.level === MAX_LEVELS)
        throw new Error(`Its inputs lie over ${MAX_LEVELS} deep in one another.`);
      this.#open = { index, length: text.length, level: outer.level + 1 };
      whole = { value: this.#parse(text, key, depth), length: this.#open.length };
      if (whole.length > ARCHIVE_LIMITS.bytes)
        throw new Error(`Large value ${index} comes to over ${ARCHIVE_LIMITS.bytes / 2 ** 30} GB.`);
      this.#wholes.set(index, whole);
      this.#open = outer;
    }
    outer.length += whole.length;
    return whole.value;
  }
}
