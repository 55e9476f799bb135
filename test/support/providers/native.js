// Anthropic's messages, OpenAI's responses, Google's contents and Bedrock's conversations.
import { crc32 } from "node:zlib";
import { argsOf, piecesOf, sign, sse } from "./signatures.js";

const anthropicRefusal = (message) => [
  400,
  { type: "error", error: { type: "invalid_request_error", message } },
];

export const anthropic = {
  promptOf: ({ system, messages }) => [system, messages],
  tooLong: (size, limit) => anthropicRefusal(`prompt is too long: ${size} tokens > ${limit} maximum`),
  refuse({ model, system, messages }, { bindsPrompt }) {
    const blocks = messages.flatMap(({ content }) => content);
    const prompt = bindsPrompt && system[0].text;
    if (
      blocks.some(
        ({ type, thinking, signature }) => type === "thinking" && signature !== sign(model, thinking, prompt),
      )
    )
      return anthropicRefusal("messages.1.content.0: Invalid `signature` in `thinking` block");
    if (blocks.some(({ type, input }) => type === "tool_use" && typeof input !== "object"))
      return anthropicRefusal("messages.1.content.0.tool_use.input: Input should be a valid dictionary");
    const isInLoop = messages.at(-1).content.some(({ type }) => type === "tool_result");
    if (isInLoop && messages.at(-2).content[0].type !== "thinking")
      return anthropicRefusal("Expected `thinking` or `redacted_thinking`, but found `tool_use`.");
  },
  answer(
    { reasoning, text, toolCalls = [], isCut },
    { model, system },
    { id, input, output, cached = 0, written = 0, bindsPrompt },
  ) {
    const signature = sign(model, reasoning, bindsPrompt && system[0].text);
    const blocks = [
      reasoning && [
        { type: "thinking", thinking: "" },
        ...piecesOf(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
        { type: "signature_delta", signature },
      ],
      text && [
        { type: "text", text: "" },
        ...piecesOf(text).map((piece) => ({ type: "text_delta", text: piece })),
      ],
      ...toolCalls.map((call, index) => [
        { type: "tool_use", id: `${id}_${index}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: argsOf(call) },
      ]),
    ].filter(Boolean);
    const usage = {
      input_tokens: input - cached - written,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: written,
    };
    const stop_reason = isCut ? "max_tokens" : toolCalls[0] ? "tool_use" : "end_turn";
    return sse([
      { type: "message_start", message: { id, model, usage } },
      ...blocks.flatMap(([content_block, ...deltas], index) => [
        { type: "content_block_start", index, content_block },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ]),
      { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: output } },
      { type: "message_stop" },
    ]);
  },
};

const openAiRefusal = (message, code) => [400, { error: { type: "invalid_request_error", message, code } }];

export const openai = {
  promptOf: ({ input }) => input,
  tooLong: () =>
    openAiRefusal(
      "Your input exceeds the context window of this model. Please adjust your input and try again.",
      "context_length_exceeded",
    ),
  refuse({ model, input, reasoning }, { isUnverified }) {
    if (isUnverified && reasoning?.summary)
      return openAiRefusal(
        "Your organization must be verified to generate reasoning summaries.",
        "unsupported_value",
      );
    const foreign = input.find(
      ({ type, id, encrypted_content }) => type === "reasoning" && encrypted_content !== sign(model, id),
    );
    if (foreign)
      return openAiRefusal(
        `The encrypted content for item ${foreign.id} could not be verified.`,
        "invalid_encrypted_content",
      );
    if (input.some(({ type }) => type === "item_reference"))
      return openAiRefusal("Item not found. Items are not persisted when `store` is set to false.");
  },
  answer({ reasoning, commentary, text, toolCalls = [], isCut }, { model }, { id, input, output }) {
    const message = (phase, words) =>
      words && [
        { type: "message", id: `msg_${id}_${phase}`, phase },
        ...piecesOf(words).map((delta) => ({ type: "response.output_text.delta", delta })),
      ];
    const items = [
      reasoning && [
        { type: "reasoning", id: `rs_${id}`, encrypted_content: sign(model, `rs_${id}`) },
        { type: "response.reasoning_summary_part.added", summary_index: 0 },
        ...piecesOf(reasoning).map((delta) => ({
          type: "response.reasoning_summary_text.delta",
          summary_index: 0,
          delta,
        })),
        { type: "response.reasoning_summary_part.done", summary_index: 0 },
      ],
      message("commentary", commentary),
      message("final_answer", text),
      ...toolCalls.map((call, index) => [
        {
          type: "function_call",
          id: `fc_${id}_${index}`,
          call_id: `${id}_${index}`,
          name: call.name,
          arguments: argsOf(call),
          status: "completed",
        },
      ]),
    ].filter(Boolean);
    const usage = { input_tokens: input, output_tokens: output };
    return sse([
      { type: "response.created", response: { id, created_at: 0, model } },
      ...items.flatMap(([item, ...events], output_index) => [
        { type: "response.output_item.added", output_index, item },
        ...events.map((event) => ({ ...event, item_id: item.id, output_index })),
        { type: "response.output_item.done", output_index, item },
      ]),
      isCut
        ? {
            type: "response.incomplete",
            response: { usage, incomplete_details: { reason: "max_output_tokens" } },
          }
        : { type: "response.completed", response: { usage } },
    ]);
  },
};

const googleRefusal = (message) => [400, { error: { code: 400, status: "INVALID_ARGUMENT", message } }];

export const google = {
  promptOf: ({ systemInstruction, contents }) => [systemInstruction, contents],
  tooLong: (size, limit) =>
    googleRefusal(`The input token count (${size}) exceeds the maximum number of tokens allowed (${limit}).`),
  refuse({ contents }) {
    const calls = contents.at(-2)?.parts.filter(({ functionCall }) => functionCall) ?? [];
    if (calls[0] && calls[0].thoughtSignature !== sign(calls[0].functionCall.name))
      return googleRefusal("Function call is missing a thought_signature in functionCall parts.");
  },
  answer(
    { reasoning, text, toolCalls = [], isCut, finishReason = isCut ? "MAX_TOKENS" : "STOP" },
    _,
    { input, output },
  ) {
    const parts = [
      ...piecesOf(reasoning).map((piece) => ({ text: piece, thought: true })),
      ...piecesOf(text).map((piece) => ({ text: piece })),
      ...toolCalls.map((functionCall) => ({ functionCall, thoughtSignature: sign(functionCall.name) })),
    ];
    return sse([
      ...parts.map((part) => ({ candidates: [{ content: { role: "model", parts: [part] } }] })),
      {
        candidates: [{ finishReason }],
        usageMetadata: { promptTokenCount: input, candidatesTokenCount: output },
      },
    ]);
  },
};

/** One message of an AWS event stream: its lengths, headers and payload, with two checksums. */
function frame([type, payload]) {
  const word = (number) => Buffer.from(number.toString(16).padStart(8, "0"), "hex");
  const fields = Object.entries({ ":message-type": "event", ":event-type": type });
  const headers = Buffer.concat(
    fields.map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = Buffer.concat([word(16 + headers.length + body.length), word(headers.length)]);
  const message = Buffer.concat([prelude, word(crc32(prelude)), headers, body]);
  return Buffer.concat([message, word(crc32(message))]);
}

export const bedrock = {
  promptOf: ({ system, messages }) => [system, messages],
  tooLong: () => [400, { message: "Input is too long for requested model." }],
  refuse({ messages, inferenceConfig }, { highestOutput = 64_000 }) {
    if (inferenceConfig?.maxTokens > highestOutput)
      return [
        400,
        { message: `The maximum tokens you requested exceeds the model limit of ${highestOutput}.` },
      ];
    const { text, signature } = messages.at(-2)?.content[0].reasoningContent?.reasoningText ?? {};
    if (messages.at(-1).content.some(({ toolResult }) => toolResult) && signature !== sign(text))
      return [400, { message: "Expected `thinking` or `redacted_thinking`, but found `tool_use`." }];
  },
  answer({ reasoning, text, toolCalls = [], isCut }, { inferenceConfig }, { id, input, output }) {
    const blocks = [
      reasoning && [
        undefined,
        ...[{ text: reasoning }, { signature: sign(reasoning) }].map((reasoningContent) => ({
          reasoningContent,
        })),
      ],
      text && [undefined, { text }],
      ...toolCalls.map((call, index) => [
        { toolUse: { toolUseId: `${id}_${index}`, name: call.name } },
        { toolUse: { input: argsOf(call) } },
      ]),
    ].filter(Boolean);
    const isOver = isCut || output > (inferenceConfig?.maxTokens ?? 4096);
    const events = [
      ...blocks.flatMap(([start, ...deltas], contentBlockIndex) => [
        ...(start ? [["contentBlockStart", { contentBlockIndex, start }]] : []),
        ...deltas.map((delta) => ["contentBlockDelta", { contentBlockIndex, delta }]),
        ["contentBlockStop", { contentBlockIndex }],
      ]),
      ["messageStop", { stopReason: isOver ? "max_tokens" : toolCalls[0] ? "tool_use" : "end_turn" }],
      ["metadata", { usage: { inputTokens: input, outputTokens: output, totalTokens: input + output } }],
    ];
    return Buffer.concat(events.map(frame));
  },
};
