import { Packer } from "../packing";
import type { HostCalls } from "../protocol";

type Port = (text: string, last?: true) => void;

const NARROW = " ".repeat(1024);
const WIDE = "\u0100".repeat(1024);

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
  return json && new Packer(texts, "apart").unpack(json);
}

export function host<Name extends keyof HostCalls>(
  name: Name,
  ...args: Parameters<HostCalls[Name]>
): ReturnType<HostCalls[Name]> {
  const packer = new Packer();
  const json = packer.pack([name, ...args]);
  // The host reads a string in place, and slicing flattens one that was concatenated.
  for (const text of packer.texts) port(text.slice(0));
  port(json, true);
  return receive() as ReturnType<HostCalls[Name]>;
}
