// Where a provider's error is parsed. Providers agree on neither statuses nor codes, so their wording is read too.
import { messageOf } from "../../base/errors";
import { parseJson } from "../../base/json";
import type { ModelFault } from "../../contracts/model-faults";
import { isOverflow } from "../budgeting/overflow";
import { ModelError } from "../model-error";

const BAD_KEY =
  /api[_ ]key.{0,20}(not valid|invalid|missing|expired)|invalid api key|make sure your api key is valid/i;
const NO_TOOLS =
  /(not|n't|no endpoints found that) support (tool|function)|tools? (use |calling |choice )?(is|are) not (supported|enabled)|tool.{0,20} requires --/i;
const NO_CREDIT = /insufficient_quota|credit[_ ]balance|spend_limit|reached your .{0,30}usage limits/i;
/** Gemini asks for a wait of some seconds even when the quota for the whole day is used up. */
const DAILY_QUOTA = /quotaId\W{1,8}\w*PerDay|free-models-per-day/;
/**
 * A 429 for one request with more tokens than a whole minute allows. Waiting will not help, but a shorter prompt
 * will.
 */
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

/** Turns whatever a model threw into a `ModelError`. `fallback` is the fault if nothing in the error tells. */
export function parseError(error: unknown, fallback?: ModelFault): ModelError {
  if (error instanceof ModelError) return error;
  const http: HttpError = Object(error);
  const body = http.responseBody ?? "";
  const status = statusOf(http);
  // For a body of another shape than it expects, the SDK's message is only the status text.
  const message = (!http.data && body.trim()) || messageOf(error) + upstreamOf(body || error);
  const said = `${message} ${body}`;
  const headerWaitMs = retryAfter(http.responseHeaders);
  const guess = FETCH_FAILED.test(message) ? "unreachable" : http.isRetryable ? "server" : "refused";
  const fault = faultOf(status, said, headerWaitMs !== undefined) ?? fallback ?? guess;
  return new ModelError(
    fault,
    status >= 400 ? `${status}: ${message}` : message,
    headerWaitMs ?? waitIn(said),
  );
}

/** 0 if there is none. */
function statusOf({ status, statusCode, code }: HttpError): number {
  return status ?? statusCode ?? (typeof code === "number" && code >= 400 && code < 600 ? code : 0);
}

/** The order matters: wording that is known to come with a misleading status is tested before that status. */
function faultOf(status: number, said: string, hasRetryAfter: boolean): ModelFault | undefined {
  if (NO_BROWSERS.test(said)) return "permission";
  if (MISLABELLED.test(said)) return "refused";
  if ((status === 403 || status === 400) && FLAGGED.test(said)) return "blocked";
  // OpenRouter's way to say that too much credit is held by the calls under way.
  if (status === 402 && hasRetryAfter) return "rate_limit";
  if (status === 401 || BAD_KEY.test(said)) return "key";
  if (status === 403) return "permission";
  if (status === 402 || NO_CREDIT.test(said) || DAILY_QUOTA.test(said)) return "quota";
  if (NO_TOOLS.test(said)) return "no_tools";
  if (status === 429) return OVER_ALLOWANCE.test(said) ? "context" : "rate_limit";
  if (status === 413 || isOverflow(said)) return "context";
  if (status === 404) return "not_found";
  if (status >= 500 || status === 408) return "server";
  return status >= 400 ? "refused" : undefined;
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

/**
 * CORS often hides `retry-after`, but the message may have it too: "try again in 1m26.4s", "retry after 45
 * seconds".
 */
function waitIn(text: string): number | undefined {
  let total = 0;
  for (const [, count, unit = ""] of (WAIT.exec(text)?.[1] ?? "").matchAll(/([\d.]+) ?([a-z]+)/gi))
    total += Number(count) * (UNIT_MS.find(([name]) => name.test(unit))?.[1] ?? 0);
  return total > 0 ? Math.ceil(total) : undefined;
}
