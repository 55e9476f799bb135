import { inject } from "vitest";

const MODELS = {
  anthropic: "claude-sonnet-5-5",
  openai: "gpt-6.1-sol",
  google: "gemini-3.8-flash",
  bedrock: "us.anthropic.claude-sonnet-5-5",
  openrouter: "google/gemini-3.8-flash",
};

/** A model at a stand-in for a provider, which gives these scripted replies. See providers/server.js. */
export async function standIn(dialect, replies, more, url = inject("urls").providers) {
  const baseUrl = `${url}/${crypto.randomUUID().slice(0, 8)}`;
  const plan = {
    dialect,
    replies: replies.map((reply) => (typeof reply === "string" ? { text: reply } : reply)),
    ...more,
  };
  await fetch(baseUrl, { method: "PUT", body: JSON.stringify(plan) });
  const provider = dialect in MODELS ? dialect : "openai-compatible";
  const requests = async () => (await fetch(baseUrl, { method: "DELETE" })).json();
  return {
    model: { provider, model: MODELS[dialect] ?? "m", apiKey: "sk-test-0123456789abcdef", baseUrl },
    requests,
    statuses: async () => (await requests()).map(({ status }) => status),
  };
}
