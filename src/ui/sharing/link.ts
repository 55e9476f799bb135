// A graph in a URL's fragment, which never reaches a server: `#/link/1/` and then its JSON, deflated, as base64url.
import { deflateSync, inflateSync, strToU8 } from "fflate";
import { type Graph, importGraph } from "../../index";

const PREFIX = "#/link/1/";
/** Deflate packs at most about a thousand to one, so this also bounds what a link unpacks to. */
const MAX_LENGTH = 64_000;

/** Nothing if the graph is too large. */
export function linkTo(graph: Graph): string | undefined {
  const packed = deflateSync(strToU8(JSON.stringify(graph)), { level: 9 }).toBase64({
    alphabet: "base64url",
    omitPadding: true,
  });
  return packed.length > MAX_LENGTH ? undefined : new URL(PREFIX + packed, location.href).href;
}

export function graphIn(fragment: string): Graph {
  let text: string;
  try {
    if (!fragment.startsWith(PREFIX) || fragment.length > PREFIX.length + MAX_LENGTH) throw new RangeError();
    text = new TextDecoder("utf-8", { fatal: true }).decode(
      inflateSync(Uint8Array.fromBase64(fragment.slice(PREFIX.length), { alphabet: "base64url" })),
    );
  } catch {
    throw new Error(
      "This link holds no graph that can be read. It was cut short or altered, or made by a newer Tabloom. Ask for the graph's file.",
    );
  }
  return importGraph(text);
}
