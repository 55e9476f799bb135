// OpenRouter streams a model's signed or encrypted reasoning as `reasoning_details`, and wants the list back on the
// assistant's message. The SDK's compatible provider does not read that field.
import type { MetadataExtractor } from "@ai-sdk/openai-compatible";

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
  signature?: string;
  [field: string]: string | number | undefined;
}

/** The SDK adds what is under this key to a message as it is. */
export const MESSAGE_FIELDS = "openaiCompatible";

export const REASONING_DETAILS: MetadataExtractor = {
  extractMetadata: async () => undefined,
  createStreamExtractor() {
    const details: Detail[] = [];
    return {
      processChunk(chunk) {
        const pieces: unknown = Object(chunk).choices?.[0]?.delta?.reasoning_details;
        if (Array.isArray(pieces)) for (const piece of pieces) join(details, Object(piece));
      },
      buildMetadata: () => (details[0] ? { [MESSAGE_FIELDS]: { reasoning_details: details } } : undefined),
    };
  },
};

/** A block of text comes in pieces, with its signature in the last. It must go back in one. */
function join(details: Detail[], piece: Detail): void {
  const field = piece.type === "reasoning.text" ? "text" : piece.type === "reasoning.summary" && "summary";
  const last = details.at(-1);
  if (field && last && last.type === piece.type && last.index === piece.index && !last.signature) {
    const given = Object.fromEntries(Object.entries(piece).filter(([, value]) => value));
    Object.assign(last, given, { [field]: (last[field] ?? "") + (piece[field] ?? "") });
  } else details.push({ ...piece });
}
