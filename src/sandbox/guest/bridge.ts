// The guest's end of the messages to and from its worker, whose end is ../worker/interpreter.ts.
import { isPlain, Packer } from "../../base/packing/packing";
import type { HostCalls } from "../protocol";

type Port = (text: string, last?: true) => void;

// Padding for blank strings. QuickJS stores a string with 8 or 16 bits a character, by what is in it.
const NARROW = " ".repeat(1024);
const WIDE = "\u0100".repeat(1024);

// Taken now, since a cell may replace them.
const { parse, stringify } = JSON;

let port: Port;
let inbox: string[] = [];

export function connect(hostPort: Port): void {
  port = hostPort;
}

/** Makes a new string for the host to write the next part of its message into. */
export function blank(length: number, wide: boolean): string {
  const text = "".padEnd(length, wide ? WIDE : NARROW);
  inbox.push(text);
  return text;
}

/** The message that the host has written into the blank strings, if there is one. */
export function receive(): unknown {
  const texts = inbox;
  inbox = [];
  const json = texts.pop();
  return json && (texts.length > 0 ? new Packer(texts, "apart").unpack(json) : parse(json));
}

/** Calls a function of the worker, and gives its answer. */
export function host<Name extends keyof HostCalls>(
  name: Name,
  ...args: Parameters<HostCalls[Name]>
): ReturnType<HostCalls[Name]> {
  const message = [name, ...args];
  // Packing is slow inside QuickJS, and most messages have nothing to pack.
  if (message.every(isPlain)) port(stringify(message), true);
  else {
    const packer = new Packer();
    const json = packer.pack(message);
    // The host reads a string in place, and slicing flattens one that was concatenated.
    for (const text of packer.texts) port(text.slice(0));
    port(json, true);
  }
  return receive() as ReturnType<HostCalls[Name]>;
}
