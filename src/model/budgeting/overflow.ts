// How providers say that a prompt is too long. They share no error code for it, so only their wording tells.

const OVERFLOW = new RegExp(
  [
    "context[_ ](length|window|size|limit)",
    "maximum (context|prompt length|allowed input length)",
    "(prompt|input) (is )?too long",
    "(input|prompt) token count",
    "too many (input )?tokens",
    "token limit exceeded|exceeded model token limit",
    "reduce the length of the messages",
    "(range of|maximum) input length",
    "`max_new_tokens` must be <=",
  ].join("|"),
  "i",
);

/** Where the limit stands in each wording. The size of the prompt is often there too, and must not be taken for it. */
const LIMITS = [
  // OpenAI, OpenRouter, DeepSeek, vLLM and xAI: "maximum context length is 8192 tokens".
  // llama.cpp and Together: "the available context size (8192 tokens)".
  /(?:context (?:length|window|size)|prompt length|input length)(?: is| of)?(?: only)? \(?(\d+)(?!\d| exceeds)/,
  // Anthropic: "9000 tokens > 8192 maximum", and "context limit: 7000 + 2000 > 8192".
  /\d(?: tokens)? > (\d+)/,
  // Gemini: "the maximum number of tokens allowed (8192)".
  /tokens allowed \(?(\d+)/,
  // Mistral: "too large for model with 8192 maximum context length".
  /(\d+) maximum context/,
  // Moonshot, Cerebras and Copilot: "token limit: 8192", "limit is 8192", "the limit of 8192". Groq: "Limit 8192,".
  /limit(?::| is| of)? (\d+)/i,
  // LM Studio, Qwen and Text Generation Inference: "n_ctx: 8192", "should be [1, 8192]", "must be <= 8192".
  /(?:n_ctx"?: ?|\[1, ?|<= )(\d+)/,
];

export function isOverflow(refusal: string): boolean {
  return OVERFLOW.test(refusal);
}

/** The size of the context in tokens, if a refusal states it. */
export function limitIn(refusal: string): number | undefined {
  const text = refusal.replace(/(?<=\d),(?=\d{3})/g, "");
  return LIMITS.map((pattern) => Number(pattern.exec(text)?.[1])).find((limit) => limit > 0);
}

/** The size of the prompt alone, where a refusal has counted it together with the output limit. */
export function promptSizeIn(refusal: string): number | undefined {
  const [, before, after] =
    /(\d+) (?:in the messages|in your prompt|of text input|input tokens)|limit: (\d+) \+/.exec(refusal) ?? [];
  return Number(before ?? after) || undefined;
}
