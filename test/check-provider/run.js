// Tries a real endpoint from a real browser, since what a page may do there is part of the question.
import { parseArgs } from "node:util";
import { openBuilt } from "../support/built.js";

const USAGE = `API_KEY=… npm run check:provider -- PROVIDER MODEL [--base-url URL] [--region NAME] [--effort LEVEL] [--context TOKENS]
PROVIDER is anthropic, openai, google, openrouter, bedrock or openai-compatible.`;

const text = { type: "string" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { "base-url": text, region: text, effort: { ...text, default: "low" }, context: text },
});
const [provider, model] = positionals;
if (!model) {
  console.error(USAGE);
  process.exit(2);
}
const config = {
  provider,
  model,
  apiKey: process.env.API_KEY,
  baseUrl: values["base-url"],
  region: values.region,
  effort: values.effort,
  contextTokens: values.context && Number(values.context),
  maxRetries: 2,
};

// The test page's own policy lets it call only this machine.
const built = await openBuilt({ bypassCSP: true });
try {
  const page = await built.open();
  const rows = await page.evaluate(
    async (given) => (await importUrl("/test/check-provider/checks.js")).checkAll(given),
    config,
  );
  const table = [["Check", "Result", "Seconds", "Tokens", "Cost", "Detail"], ...rows];
  const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)));
  for (const row of table)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join("  ")
        .trimEnd(),
    );
  process.exitCode = rows.some(([, result]) => result === "FAILED") ? 1 : 0;
} catch (error) {
  console.error(`${error.message.replace(/^page\.evaluate: \w+: |\n.*/gs, "")}\n${USAGE}`);
  process.exitCode = 2;
} finally {
  await built.close();
}
