// Servers that speak OpenAI's chat completions, each with the refusals that it is known for.
import { argsOf, piecesOf, sign, sse } from "./signatures.js";

const refusal = (status, message, more) => [status, { error: { message, code: status, ...more } }];
const isObjectText = (text) => {
  try {
    return JSON.parse(text).constructor === Object;
  } catch {
    return false;
  }
};
const assistantsIn = ({ messages }) => messages.filter(({ role }) => role === "assistant");
const inField = (field) => (reasoning) => piecesOf(reasoning).map((piece) => ({ [field]: piece }));

function dialect({ think = () => [], refuse = () => {}, tooLong, usage = {} }) {
  return {
    promptOf: ({ messages }) => messages,
    tooLong,
    refuse(body, state) {
      const calls = assistantsIn(body).flatMap(({ tool_calls = [] }) => tool_calls);
      if (calls.some((call) => !isObjectText(call.function.arguments)))
        return refusal(400, "The arguments of a tool call must be a JSON object.");
      if (
        state.alternates &&
        body.messages.some(({ role }, at) => role === "user" && body.messages[at - 1]?.role === "user")
      )
        return refusal(500, "Conversation roles must alternate user/assistant/user/assistant/...");
      if (state.isBlind && JSON.stringify(body.messages).includes("image_url"))
        return refusal(400, "image input is not supported by this model");
      const schema = body.response_format?.json_schema?.schema;
      if (schema && schema.additionalProperties !== false)
        return refusal(
          400,
          "Invalid schema for response_format 'response': 'additionalProperties' must be false.",
        );
      return refuse(body, state);
    },
    answer({ reasoning, text, toolCalls = [], isCut }, { model }, { id, input, output, cached = 0 }) {
      const calls = toolCalls.map((call, index) => ({
        tool_calls: [{ index, id: `${id}_${index}`, function: { name: call.name, arguments: argsOf(call) } }],
      }));
      const deltas = [...(reasoning ? think(reasoning, model) : []), ...inField("content")(text), ...calls];
      const finish_reason = isCut ? "length" : calls[0] ? "tool_calls" : "stop";
      const counts = {
        prompt_tokens: input,
        completion_tokens: output,
        prompt_tokens_details: { cached_tokens: cached },
      };
      return sse([
        ...deltas.map((delta) => ({ choices: [{ delta }] })),
        { choices: [{ delta: {}, finish_reason }] },
        { choices: [], usage: { ...counts, ...usage } },
      ]);
    },
  };
}

const openAiWording = (size, limit) =>
  refusal(
    400,
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${size} tokens.`,
  );

export const deepseek = dialect({
  think: inField("reasoning_content"),
  tooLong: openAiWording,
  refuse: (body) =>
    body.tools &&
    assistantsIn(body).some((message) => message.reasoning_content === undefined) &&
    refusal(400, "The `reasoning_content` in the thinking mode must be passed back to the API."),
});

export const groq = dialect({
  think: inField("reasoning"),
  tooLong: () => refusal(400, "Please reduce the length of the messages or completion."),
  refuse: (body) =>
    assistantsIn(body).some((message) => "reasoning_content" in message) &&
    refusal(
      400,
      "'messages.2' : for 'role:assistant' the following must be satisfied[('messages.2' : property 'reasoning_content' is unsupported)]",
    ),
});

/** It counts the output limit against the context. */
export const vllm = dialect({
  refuse: ({ max_tokens = 0 }, { input, contextTokens }) =>
    input + max_tokens > contextTokens &&
    refusal(
      400,
      `This model's maximum context length is ${contextTokens} tokens. However, you requested ${input + max_tokens} tokens (${input} in the messages, ${max_tokens} in the completion).`,
    ),
});

export const azure = dialect({
  tooLong: openAiWording,
  refuse({ max_tokens, temperature }) {
    if (max_tokens)
      return refusal(
        400,
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
      );
    if (temperature !== undefined)
      return refusal(
        400,
        `Unsupported value: 'temperature' does not support ${temperature} with this model.`,
      );
  },
});

export const llamacpp = dialect({
  think: (reasoning) => inField("content")(`<think>\n${reasoning}\n</think>\n\n`),
  tooLong: (size, limit) =>
    refusal(
      400,
      `request (${size} tokens) exceeds the available context size (${limit} tokens), try increasing it`,
    ),
});

/** It never refuses a prompt, and reads only as much as fits. */
export const ollama = dialect({ think: inField("reasoning") });

export const openrouter = dialect({
  usage: { cost: 0.0125 },
  think(reasoning, model) {
    const detail = { type: "reasoning.text", format: "google-gemini-v1", index: 0 };
    return [
      ...piecesOf(reasoning).map((text) => ({ reasoning: text, reasoning_details: [{ ...detail, text }] })),
      { reasoning_details: [{ ...detail, signature: sign(model, reasoning) }] },
    ];
  },
  tooLong: (size, limit) =>
    refusal(
      400,
      `This endpoint's maximum context length is ${limit} tokens. However, you requested about ${size} tokens.`,
    ),
  refuse(body, { affordable = Infinity, contextTokens = Infinity, input }) {
    const { max_tokens: most = 65_536 } = body;
    if (most > affordable)
      return refusal(
        402,
        `This request requires more credits, or fewer max_tokens. You requested up to ${most} tokens, but can only afford ${affordable}.`,
      );
    if (body.max_tokens && input + most > contextTokens)
      return openrouter.tooLong(input + most, contextTokens);
    const isSigned = ({ reasoning_details: [{ text, signature } = {}] = [] }) =>
      signature === sign(body.model, text);
    const raw = "Function call is missing a thought_signature in functionCall parts.";
    if (assistantsIn(body).some((message) => message.tool_calls && !isSigned(message)))
      return refusal(400, "Provider returned error", { metadata: { raw, provider_name: "Google" } });
  },
});
