import { messageOf } from "../base/errors";
import { parseJson } from "../base/json";
import type { Usage } from "../contracts/model";
import { MODEL_FAULTS, type ModelFault } from "../contracts/model-faults";
import { isOverflow } from "./budgeting/overflow";

const BAD_KEY =
  /api[_ ]key.{0,20}(not valid|invalid|missing|expired)|invalid api key|make sure your api key is valid/i;
const NO_TOOLS =
  /(not|n't|no endpoints found that) support (tool|function)|tools? (use |calling |choice )?(is|are) not (supported|enabled)|tool.{0,20} requires --/i;
const NO_CREDIT = /insufficient_quota|credit[_ ]balance|spend_limit|reached your .{0,30}usage limits/i;
/** Gemini names a wait of seconds for its daily quota too, which no such wait mends. */
const DAILY_QUOTA = /quotaId\W{1,8}\w*PerDay|free-models-per-day/;
/** One request that is over the whole allowance of a minute will never pass. */
const OVER_ALLOWANCE = /request too large/i;
const NO_BROWSERS = /CORS requests are not allowed/i;
/** Refusals that come with the status of another fault: 403 from Bedrock, and 500 from llama.cpp. */
const MISLABELLED = /did not allow prompt caching|roles must alternate|image input is not supported/i;
const FLAGGED = /requires moderation|flagged_input|"content_filter"|content management policy/i;
const FETCH_FAILED =
  /failed to fetch|fetch failed|load failed|network ?error|cannot connect|connection (error|reset|refused|closed)|(request|signal|operation) timed out/i;

/** What the SDK's errors, and most HTTP clients', may say about a response. */
interface HttpError {
  statusCode?: number;
  status?: number;
  /** An error inside a stream has its status here. */
  code?: unknown;
  /** The body, where the SDK could make sense of it. */
  data?: unknown;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  isRetryable?: boolean;
}

/** A failed model call, sorted by what should be done about it. */
export class ModelError extends Error {
  override name = "ModelError";
  /** With `context` and `crowded`: the size to compact the prompt to, in tokens by the rough count. */
  room?: number;

  constructor(
    readonly fault: ModelFault,
    message: string,
    readonly retryAfterMs?: number,
    /** What the provider says that it bills all the same. */
    readonly usage?: Usage,
  ) {
    super(message);
  }

  get transient(): boolean {
    return MODEL_FAULTS[this.fault].transient === true;
  }

  get isOffline(): boolean {
    return this.fault === "unreachable" && !navigator.onLine;
  }

  /** Whether the provider refused the request over this. */
  isAbout(topic: RegExp): boolean {
    return this.fault === "refused" && topic.test(this.message);
  }

  static from(error: unknown, when?: "in mid-stream"): ModelError {
    if (error instanceof ModelError) return error;
    const {
      code,
      data,
      statusCode = typeof code === "number" && code >= 400 && code < 600 ? code : undefined,
      status = statusCode,
      responseHeaders,
      responseBody = "",
      isRetryable,
    }: HttpError = Object(error);
    // For a body of another shape than it expects, the SDK's message is only the status text.
    const message = (!data && responseBody.trim()) || messageOf(error) + upstreamOf(responseBody || error);
    const said = `${message} ${responseBody}`;
    const waitMs = retryAfter(responseHeaders) ?? waitIn(said);
    const fail = (fault: ModelFault): ModelError =>
      new ModelError(fault, status && status >= 400 ? `${status}: ${message}` : message, waitMs);
    if (NO_BROWSERS.test(said)) return fail("permission");
    if (MISLABELLED.test(said)) return fail("refused");
    if ((status === 403 || status === 400) && FLAGGED.test(said)) return fail("blocked");
    // OpenRouter's way to say that too much credit is held by the calls under way.
    if (status === 402 && retryAfter(responseHeaders)) return fail("rate_limit");
    if (status === 401 || BAD_KEY.test(said)) return fail("key");
    if (status === 403) return fail("permission");
    if (status === 402 || NO_CREDIT.test(said) || DAILY_QUOTA.test(said)) return fail("quota");
    if (NO_TOOLS.test(said)) return fail("no_tools");
    if (status === 429) return fail(OVER_ALLOWANCE.test(said) ? "context" : "rate_limit");
    if (status === 413 || isOverflow(said)) return fail("context");
    if (status === 404) return fail("not_found");
    if (status && (status >= 500 || status === 408)) return fail("server");
    if (status && status >= 400) return fail("refused");
    if (when) return fail("cut");
    if (FETCH_FAILED.test(message)) return fail("unreachable");
    return fail(isRetryable ? "server" : "refused");
  }
}

/** OpenRouter says only "Provider returned error", and has that provider's own words beside it. */
function upstreamOf(body: unknown): string {
  const parsed = Object(typeof body === "string" ? parseJson(body) : body);
  const raw: unknown = (parsed.error ?? parsed).metadata?.raw;
  return raw ? `: ${typeof raw === "string" ? raw : JSON.stringify(raw)}` : "";
}

function retryAfter(headers: Record<string, string> = {}): number | undefined {
  const { "retry-after": value = "", "retry-after-ms": exact } = headers;
  const ms = Number(exact) || Number(value) * 1000 || Date.parse(value) - Date.now();
  return ms > 0 ? Math.ceil(ms) : undefined;
}

const WAIT = /(?:(?:try again|retry) (?:in|after)|"retryDelay":) ?"?((?:\d[\d.]{0,16} ?[a-z]{1,12} ?){1,3})/i;
const UNIT_MS: [unit: RegExp, ms: number][] = [
  [/^(ms|milliseconds?)$/i, 1],
  [/^(s|secs?|seconds?)$/i, 1000],
  [/^(m|mins?|minutes?)$/i, 60_000],
  [/^(h|hours?)$/i, 3_600_000],
];

/** CORS often hides the header, but providers also say it: "try again in 1m26.4s", "retry after 45 seconds". */
function waitIn(text: string): number | undefined {
  let total = 0;
  for (const [, count, unit = ""] of (WAIT.exec(text)?.[1] ?? "").matchAll(/([\d.]+) ?([a-z]+)/gi))
    total += Number(count) * (UNIT_MS.find(([name]) => name.test(unit))?.[1] ?? 0);
  return total > 0 ? Math.ceil(total) : undefined;
}
