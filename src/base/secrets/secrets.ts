import { sameJson } from "../json";
import { type Credentials, secretsIn } from "./credentials";

const REDACTED = "[redacted]";

/** An error may quote only the start of a key. That is hidden too, if it has this many characters. */
const MIN_PREFIX = 24;

/** All JSON Web Tokens begin alike, so the prefix of one must reach into its signature. */
function minPrefixOf(secret: string): number {
  return Math.min(
    secret.length,
    secret.startsWith("eyJ") ? secret.lastIndexOf(".") + 1 + MIN_PREFIX : MIN_PREFIX,
  );
}

/** One character as a URL or JSON escapes it, up to three times over: "/" as `%2F`, `%252F`, `\/` or `\\u002f`. */
const ESCAPE = /%(?:25){0,2}([\da-f]{2})|\\{1,7}(?:u([\da-f]{4})|([/"]))/iy;
/** The end of the text, perhaps in the middle of such an escape. */
const UNFINISHED = /(?:%(?:25){0,2}[\da-f]?|\\{1,7}(?:u[\da-f]{0,3})?)?$/iy;

/** Keeps credentials out of whatever an endpoint sends back. */
export class Secrets {
  #values: string[];
  /** The codes of the characters that a secret can begin with, plain or escaped. */
  #starts: Set<number>;

  constructor(...credentials: Credentials[]) {
    const spellings = credentials
      .flatMap(secretsIn)
      .flatMap((value) => [
        value,
        encodeURIComponent(value.toWellFormed()),
        JSON.stringify(value).slice(1, -1),
      ]);
    this.#values = [...new Set(spellings)];
    this.#starts = new Set([...this.#values, "%", "\\"].map((value) => value.charCodeAt(0)));
  }

  /** The text with "[redacted]" in place of each secret. */
  hide(text: string): string {
    // Most texts have neither an escape nor the prefix of a secret, and need no scan.
    const mayHave =
      /[%\\]/.test(text) || this.#values.some((secret) => text.includes(secret.slice(0, MIN_PREFIX)));
    return mayHave ? this.#scan(text, "whole")[0] : text;
  }

  /** A JSON value, with the secrets hidden in its strings and in the names of its fields. */
  hideIn<Value>(value: Value): Value {
    if (this.#values.length === 0) return value;
    if (typeof value === "string") return this.hide(value) as Value;
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item) => this.hideIn(item)) as Value;
    const fields = Object.entries(value).map(([name, part]) => [this.hide(name), this.hideIn(part)]);
    return Object.fromEntries(fields);
  }

  /**
   * Hides the secrets in what has come back from a model or a tool, and says whether it hid any. A secret that was
   * also in what the model or tool was `given` stays: an agent that reads a .env file and writes it back must not
   * corrupt it.
   */
  clean<Value>(value: Value, given: () => unknown): { value: Value; redacted?: true } {
    if (this.#values.length === 0 || !someText(value, (text) => this.hide(text).includes(REDACTED)))
      return { value };
    const data = given();
    const toHide = new Secrets();
    toHide.#starts = this.#starts;
    toHide.#values = this.#values.filter((secret) => !someText(data, (text) => text.includes(secret)));
    const cleaned = toHide.hideIn(value);
    const isMark = (text: string): boolean => text.includes(REDACTED);
    // An MCP server's result comes with its keys hidden already.
    const redacted = !sameJson(cleaned, value) || (someText(value, isMark) && !someText(data, isMark));
    return { value: cleaned, redacted: redacted || undefined };
  }

  /** Filters a stream. What may be the start of a secret is held back until the next piece, or `end`. */
  filter(emit: (text: string) => void): { write(text: string): void; end(): void } {
    let held = "";
    const release = ([clean, rest]: [string, string]): void => {
      held = rest;
      if (clean) emit(clean);
    };
    return {
      write: (text) => release(this.#scan(held + text, "unfinished")),
      end: () => release(this.#scan(held, "whole")),
    };
  }

  /** If more is to come, the scan stops at a possible secret that runs into the end of the text. */
  #scan(text: string, extent: "whole" | "unfinished"): [clean: string, undecided: string] {
    if (this.#values.length === 0) return [text, ""];
    let clean = "";
    let from = 0;
    for (let at = 0; at < text.length; at++) {
      if (!this.#starts.has(text.charCodeAt(at))) continue;
      let stop = at;
      // Secrets may begin alike, so the one that goes furthest counts.
      for (const secret of this.#values) {
        const { count, end } = spelt(secret, text, at);
        if (extent === "unfinished" && count < secret.length && matchAt(UNFINISHED, text, end))
          return [clean + text.slice(from, at), text.slice(at)];
        if (count >= minPrefixOf(secret)) stop = Math.max(stop, end);
      }
      if (stop === at) continue;
      clean += text.slice(from, at) + REDACTED;
      from = stop;
      at = stop - 1;
    }
    return [clean + text.slice(from), ""];
  }
}

/** Whether any string in a value, or the name of any field, passes a test. */
function someText(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  if (Array.isArray(value)) return value.some((item) => someText(item, test));
  return typeof value === "object" && value !== null && someText(Object.entries(value), test);
}

/** How many of the secret's characters the text spells from `start` on, plainly or escaped, and where they end. */
function spelt(secret: string, text: string, start: number): { count: number; end: number } {
  let count = 0;
  let end = start;
  for (; count < secret.length; count++) {
    if (text[end] === secret[count]) end++;
    else {
      const match = matchAt(ESCAPE, text, end);
      if (!match) break;
      const [escaped, byte, unit = byte, quoted] = match;
      if ((unit ? String.fromCharCode(Number.parseInt(unit, 16)) : quoted) !== secret[count]) break;
      end += escaped.length;
    }
  }
  return { count, end };
}

function matchAt(sticky: RegExp, text: string, index: number): RegExpExecArray | null {
  sticky.lastIndex = index;
  return sticky.exec(text);
}
