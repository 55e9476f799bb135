import { createHash } from "node:crypto";

/** Only the model that signed some reasoning accepts it, and only unchanged. */
export const sign = (...parts) => createHash("sha256").update(JSON.stringify(parts)).digest("base64");

/** A text in the small pieces that a stream has. */
export const piecesOf = (text = "") => text.match(/.{1,7}/gs) ?? [];

export const sse = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");

export const argsOf = ({ args }) => (typeof args === "string" ? args : JSON.stringify(args));
