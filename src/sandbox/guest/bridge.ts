import { isPlain, Packer } from "../../base/packing/packing";
import type { HostCalls } from "../protocol";

type Port = (text: string, last?: true) => void;

const NARROW = " ".repeat(1024);
const WIDE = "\u0100".repeat(1024);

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

export function receive(): unknown {
  const texts = inbox;
  inbox = [];
  const json = texts.pop();
  return json && (texts.length > 0 ? new Packer(texts, "apart").unpack(json) : parse(json));
}

export function host<Name extends keyof HostCalls>(
  name: Name,
  ...args: Parameters<HostCalls[Name]>
): ReturnType<HostCalls[Name]> {
  const message = [name, ...args];
  // Packing runs the interpreter for each value, and most messages have nothing to pack.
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
