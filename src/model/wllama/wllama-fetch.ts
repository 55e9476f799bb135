import type { ChatCompletionParams } from "@wllama/wllama";
import type { ModelConfig } from "../config";
import { ModelError } from "../model-error";
import { complete } from "./wllama-instance";

/**
 * A `fetch` that the model in the page answers. wllama speaks OpenAI's chat format, so the SDK
 * translates messages, tools, schemas and usage for it as it does for a llama.cpp server.
 */
export function wllamaFetch(config: ModelConfig): typeof fetch {
  return async (_url, init) => {
    const params: ChatCompletionParams = JSON.parse(String(init?.body));
    if (params.messages.some(({ content }) => Array.isArray(content)))
      throw new ModelError("refused", "A model in the page takes text only, and no attachment.");
    const { readable, writable } = new TextEncoderStream();
    const writer = writable.getWriter();
    const begun = Promise.withResolvers<void>();
    // Writing fails once the reader has cancelled the stream, which is no error.
    const ended = complete(config, params, init?.signal ?? new AbortController().signal, (chunk) => {
      begun.resolve();
      writer.write(`data: ${JSON.stringify(chunk)}\n\n`).catch(() => {});
    });
    ended
      .then(
        () => writer.close(),
        (error) => writer.abort(error),
      )
      .catch(() => {});
    // What fails before the first token must not look like a cut stream, which would be tried again.
    await Promise.race([begun.promise, ended]);
    return new Response(readable, { headers: { "content-type": "text/event-stream" } });
  };
}
