// Holds a reply to a JSON Schema, and words the request for a repair. Queries and conversations in JSON mode share it.

import { findJson } from "../../base/find-json";
import type { Json, JsonObject } from "../../base/json";
import { schemaMismatch } from "../../base/threads/schema-check";
import type { Message } from "../../contracts/model";
import type { Maybe } from "./hooks";
import type { FollowUp } from "./loop-request";

export type JsonReading = { text: string; value: Json } | { fault: string };

/** JSON amid prose does not count here, since the prose may say that it is not the answer. */
export async function readJson(reply: string, schema?: JsonObject): Promise<JsonReading> {
  // Models give a label without its quotes.
  const isLabel = Array.isArray(schema?.enum) && schema.enum.includes(reply.trim());
  const text = isLabel ? JSON.stringify(reply.trim()) : reply.trim();
  const found = findJson(text);
  if (!found?.isAlone) return { fault: "That is not valid JSON." };
  const fault = schema && (await schemaMismatch(schema, found.value));
  if (fault) return { fault: `That JSON does not fit the schema:\n${fault}` };
  return { text: text.slice(found.start, found.end), value: found.value };
}

/** The messages that ask for a reply again. Give the schema if the model has not seen it. */
export function repairOf(text: string, fault: string, schema?: JsonObject): Message[] {
  const shape = schema ? ` It must fit this JSON Schema:\n${JSON.stringify(schema)}` : "";
  return [
    { role: "assistant", content: text.trim() ? text : "(no reply)" },
    { role: "user", content: `${fault}\nReply with the corrected JSON and nothing else.${shape}` },
  ];
}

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
