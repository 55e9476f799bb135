// Only a provider knows what its model takes. So a request first asks for all that would help, and a feature that is
// refused by name is left out from then on.
import { type Message, type ModelRequest, TOOL_IMAGES } from "../run/model";
import type { ModelError } from "./failure";

export type Feature =
  | "max_tokens"
  | "cache marks"
  | "temperature"
  | "effort"
  | "turns without reasoning"
  | "reasoning"
  | "reasoning of earlier turns"
  | "images from tools";

const hasReasoning = ({ messages }: ModelRequest): boolean => messages.some(({ verbatim }) => verbatim);

/** How each feature is refused, and whether a request has it. */
const REFUSALS: [Feature, wording: RegExp, isIn: (request: ModelRequest) => boolean][] = [
  // OpenAI's reasoning models, also behind Azure.
  ["max_tokens", /use .?max_completion_tokens/i, ({ maxTokens }) => maxTokens !== undefined],
  ["cache marks", /prompt caching|cache_?(point|control)/i, () => true],
  [
    "temperature",
    /unsupported \w+: .?temperature|temperature.? (is|does) (not support|deprecated)/i,
    ({ temperature }) => temperature !== undefined,
  ],
  ["effort", /reasoning[_.]?effort|not support (thinking|reasoning)/i, ({ effort }) => effort !== undefined],
  // DeepSeek wants the field also on turns that had no reasoning, or were another model's.
  [
    "turns without reasoning",
    /reasoning_content.{0,50}(passed back|missing)|missing .?reasoning_content/i,
    () => true,
  ],
  // Groq, Cerebras and Mistral give reasoning, and do not take it back.
  ["reasoning", /reasoning_(content|details)/, hasReasoning],
  // A signature may cover the prompt before it, which a new system prompt or a summary has changed.
  [
    "reasoning of earlier turns",
    /invalid .?signature|encrypted[_ ]content|thinking.{1,40}block/i,
    hasReasoning,
  ],
  ["images from tools", /image|vision|multimodal/i, ({ messages }) => messages.some(isFromTool)],
];

const ABOUT_CAP = /max_?(completion_|output_?)?tokens|maximum tokens/i;
const ABOUT_SCHEMA = /response_?format|schema|structured|output_config/i;

/** What one model is known to refuse. */
export class Quirks {
  /** Replaced when it grows, so that a request under way keeps the set that it was made by. */
  refused: ReadonlySet<Feature> = new Set();
  readonly #refusedSchemas = new Set<string>();
  #refusedCap = Infinity;
  #highestCap = Infinity;

  /** A ceiling that nobody asked for is lowered to the model's own, or left out. */
  capFor(wanted: number): number {
    const cap = Math.min(wanted, this.#highestCap);
    return cap < this.#refusedCap ? cap : Infinity;
  }

  /** The request without what is known to be refused. `model` tells this model's reasoning from another's. */
  fit<Request extends ModelRequest>(request: Request, model: string): Request {
    const { refused } = this;
    const { messages, tools, temperature, effort, responseSchema } = request;
    const turnStart = messages.findLastIndex((one) => one.role === "user" && !isFromTool(one));
    const fitted = messages.map((message, at): Message => {
      if (refused.has("images from tools") && isFromTool(message))
        return {
          role: "user",
          content: "(A tool gave an image, which you cannot see. Say so if it matters.)",
        };
      if (!message.verbatim) return message;
      const { verbatim, ...plain } = message;
      if (verbatim.model !== model)
        return { ...plain, toolCalls: plain.toolCalls?.map(({ providerData: _, ...call }) => call) };
      const isOld = at < turnStart && (tools.length === 0 || refused.has("reasoning of earlier turns"));
      return isOld || refused.has("reasoning") ? plain : message;
    });
    return {
      ...request,
      messages: fitted,
      temperature: refused.has("temperature") ? undefined : temperature,
      effort: refused.has("effort") ? undefined : effort,
      responseSchema:
        responseSchema && this.#refusedSchemas.has(JSON.stringify(responseSchema))
          ? undefined
          : responseSchema,
    };
  }

  /** Gives true if the refusal has shown another way to ask. `avoided` and `cap` are what the request was made by. */
  learn(error: ModelError, sent: ModelRequest, avoided: ReadonlySet<Feature>, cap: number): boolean {
    const [feature] =
      REFUSALS.find(([name, wording, isIn]) => !avoided.has(name) && error.isAbout(wording) && isIn(sent)) ??
      [];
    if (feature) this.refused = new Set([...this.refused, feature]);
    else if (cap < Infinity && error.isAbout(ABOUT_CAP)) {
      const highest = Number(/model limit of (\d+)/.exec(error.message)?.[1]);
      if (highest < cap) this.#highestCap = highest;
      else this.#refusedCap = Math.min(this.#refusedCap, cap);
    } else if (sent.responseSchema && error.isAbout(ABOUT_SCHEMA))
      this.#refusedSchemas.add(JSON.stringify(sent.responseSchema));
    else return false;
    return true;
  }
}

function isFromTool({ role, content }: Message): boolean {
  return role === "user" && content === TOOL_IMAGES;
}
