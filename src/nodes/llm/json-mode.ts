import type { Json, JsonObject } from "../../base/json";
import { toJson } from "../../base/packing/packing";
import { mismatch } from "../../base/threads/patterns";
import type { Message } from "../../contracts/model";
import type { FollowUp, Maybe } from "./runner";

export type JsonReading = { text: string; value: Json } | { fault: string };

/** Holds a node's text to JSON that fits the schema. A fault gets one round of repair, and then the node's hook. */
export async function asValidJson(
  text: string,
  schema: JsonObject | undefined,
  followUp: FollowUp,
  lastResort: (text: string, fault: string) => Maybe<string>,
): Promise<{ text: string; value: Json }> {
  const first = await readJson(text, schema);
  if (!("fault" in first)) return first;

  const response = await followUp.ask(repairOf(text, first.fault, schema));
  const repaired = await readJson(response, schema);
  if (!("fault" in repaired)) return repaired;

  const given = await lastResort(response, repaired.fault);
  const last = typeof given === "string" ? await readJson(given, schema) : repaired;
  if ("fault" in last)
    throw followUp.blame(new Error(`Its response is not the JSON that the graph asks for. ${last.fault}`));
  return last;
}

/** The messages that ask for a reply again. Give the schema if the model has not seen it. */
export function repairOf(text: string, fault: string, schema?: JsonObject): Message[] {
  const shape = schema ? ` It must fit this JSON Schema:\n${JSON.stringify(schema)}` : "";
  return [
    { role: "assistant", content: text.trim() ? text : "(no reply)" },
    { role: "user", content: `${fault}\nReply with the corrected JSON and nothing else.${shape}` },
  ];
}

export async function readJson(given: string, schema?: JsonObject): Promise<JsonReading> {
  const text = unwrapped(given.trim(), schema);
  let value: Json;
  try {
    value = toJson(JSON.parse(text));
  } catch {
    // The browser's own wording would make the repair prompt differ from one browser to the next.
    return { fault: "That is not valid JSON." };
  }
  const fault = schema && (await mismatch(schema, value));
  return fault ? { fault: `That JSON does not fit the schema:\n${fault}` } : { text, value };
}

/** Models put JSON in a code block, with words around it or not, and give a label without its quotes. */
function unwrapped(reply: string, schema?: JsonObject): string {
  if (Array.isArray(schema?.enum) && schema.enum.includes(reply)) return JSON.stringify(reply);
  const [, block, after, another] = reply.split(/^```(?:json)?[^\S\n]*$|```$/m);
  return block !== undefined && after !== undefined && another === undefined ? block.trim() : reply;
}
