// Only a provider knows what its model takes. So a request first asks for all that would help, and a feature that is
// refused by name is left out from then on.
import { type Message, type ModelRequest, TOOL_IMAGES } from "../../contracts/model";
import type { ModelError } from "../model-error";

/** Something in a request that a model may refuse. */
export type Feature =
  | "max_tokens"
  | "cache marks"
  | "temperature"
  | "users in a row"
  | "turns without reasoning"
  | "reasoning"
  | "reasoning of earlier turns"
  | "reasoning of this turn"
  | "reasoning summaries"
  | "images from tools";

const hasReasoning = ({ messages }: ModelRequest): boolean => messages.some(({ verbatim }) => verbatim);

const BAD_SIGNATURE = /invalid .?signature|encrypted[_ ]content|thinking.{1,40}block/i;

/** These are refused for what one request holds, such as an image that is too large. The next one may be fine. */
const OF_ONE_REQUEST: Feature[] = ["images from tools", "reasoning of this turn"];

/** The wording with which each feature is refused, and whether a request has the feature. The first match counts. */
const REFUSALS: [Feature, wording: RegExp, isIn: (request: ModelRequest) => boolean][] = [
  // OpenAI's reasoning models, also behind Azure.
  ["max_tokens", /use .?max_completion_tokens/i, ({ maxTokens }) => maxTokens !== undefined],
  ["cache marks", /prompt caching|cache_?(point|control)/i, () => true],
  [
    "temperature",
    /unsupported \w+: .?temperature|temperature.? (is|does) (not support|deprecated)/i,
    ({ temperature }) => temperature !== undefined,
  ],
  // The chat templates of Gemma and Mistral. A summary, or a turn that failed, leaves two messages from the user.
  ["users in a row", /roles must alternate/i, () => true],
  // DeepSeek wants the field also on turns that had no reasoning, or were another model's.
  [
    "turns without reasoning",
    /reasoning_content.{0,50}(passed back|missing)|missing .?reasoning_content/i,
    () => true,
  ],
  // Groq, Cerebras and Mistral give reasoning, and do not take it back.
  ["reasoning", /reasoning_(content|details)/, hasReasoning],
  // A signature may cover the prompt before it, which a new system prompt or a summary has changed.
  ["reasoning of earlier turns", BAD_SIGNATURE, hasReasoning],
  ["reasoning of this turn", BAD_SIGNATURE, hasReasoning],
  // OpenAI shows these only to organisations that it has verified.
  ["reasoning summaries", /verified to generate reasoning summaries/i, () => true],
  ["images from tools", /\b(image|vision|multimodal)/i, ({ messages }) => messages.some(isFromTool)],
];

const ABOUT_EFFORT = /reasoning[_.]?effort|not support (thinking|reasoning)/i;
const ABOUT_SCHEMA = /response_?format|schema|structured|output_config|grammar|initialize samplers/i;

/** What one model is known to refuse. */
export class Quirks {
  /** Replaced and never changed, so that a request under way still knows what it was sent without. */
  refused: ReadonlySet<Feature> = new Set();
  /** Schemas and levels of effort, as JSON. One that is refused says nothing about the others. */
  readonly #refusedValues = new Set<string>();

  /** The request without what is `refused`. Reasoning that another model wrote is always left out. */
  adapt(request: ModelRequest, refused: ReadonlySet<Feature>, modelHash: string): ModelRequest {
    const unlessRefused = <Value>(value?: Value): Value | undefined =>
      value && this.#refusedValues.has(JSON.stringify(value)) ? undefined : value;
    const { messages, tools, temperature, effort, responseSchema } = request;
    const turnStart = messages.findLastIndex((one) => one.role === "user" && !isFromTool(one));
    const adapted = messages.map((message, at): Message => {
      if (refused.has("images from tools") && isFromTool(message))
        return {
          role: "user",
          content: "(A tool gave an image, which you cannot see. Say so if it matters.)",
        };
      if (!message.verbatim) return message;
      const { verbatim, ...plain } = message;
      if (verbatim.model !== modelHash)
        return { ...plain, toolCalls: plain.toolCalls?.map(({ providerData: _, ...call }) => call) };
      const isOld = at < turnStart && (tools.length === 0 || refused.has("reasoning of earlier turns"));
      return isOld || refused.has("reasoning") || refused.has("reasoning of this turn") ? plain : message;
    });
    return {
      ...request,
      messages: refused.has("users in a row") ? alternating(adapted) : adapted,
      temperature: refused.has("temperature") ? undefined : temperature,
      effort: unlessRefused(effort),
      responseSchema: unlessRefused(responseSchema),
    };
  }

  /**
   * Learns from the refusal of a request that was `sent` without the `avoided` features. Gives the features to avoid in
   * the next try, or nothing if the refusal shows no other way to ask.
   */
  learn(
    error: ModelError,
    sent: ModelRequest,
    avoided: ReadonlySet<Feature>,
  ): ReadonlySet<Feature> | undefined {
    const [feature] =
      REFUSALS.find(([name, wording, isIn]) => !avoided.has(name) && error.isAbout(wording) && isIn(sent)) ??
      [];
    if (feature) {
      if (!OF_ONE_REQUEST.includes(feature)) this.refused = new Set([...this.refused, feature]);
      return new Set([...avoided, feature]);
    }
    const value =
      (error.isAbout(ABOUT_EFFORT) && sent.effort) || (error.isAbout(ABOUT_SCHEMA) && sent.responseSchema);
    if (!value) return undefined;
    this.#refusedValues.add(JSON.stringify(value));
    return avoided;
  }
}

/** Joins the user's messages where several come in a row. */
function alternating(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (message.role !== "user" || last?.role !== "user") joined.push(message);
    else {
      const attachments = [last, message].flatMap((one) => one.attachments ?? []);
      joined.splice(-1, 1, { role: "user", content: `${last.content}\n\n${message.content}`, attachments });
    }
  }
  return joined;
}

function isFromTool({ role, content }: Message): boolean {
  return role === "user" && content === TOOL_IMAGES;
}
