// The keyless demo. Only the model's replies are scripted: their code really runs, over a generated log.
import type { ModelRequest } from "../../index";

export const DEMO_QUESTION = "Which customer had the most failed payments, and what was the usual reason?";

const LENGTH = 10_000_000;
const FIRST = "Alder Birch Cedar Elm Fir Hazel Juniper Larch Maple Oak Pine Rowan Spruce Willow Yew".split(
  " ",
);
const SECOND = "Bakery Books Cycles Dental Freight Labs Motors Studio Textiles Works".split(" ");
const REASONS = ["card_expired", "insufficient_funds", "gateway_timeout", "fraud_check"];

/** Ten million characters of payments, the same every time, in which one customer's card keeps failing. */
export async function demoLog(): Promise<string> {
  let state = 2027;
  const below = (limit: number): number => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const line = (index: number): string => {
    const customer = `${FIRST[below(FIRST.length)]}-${SECOND[below(SECOND.length)]}`;
    const expired = customer === "Juniper-Freight" && below(100) < 5;
    const status =
      expired || below(100) < 4 ? `failed reason=${REASONS[expired ? 0 : below(REASONS.length)]}` : "ok";
    const time = new Date(Date.UTC(2026, 0, 1) + index * 240_000).toISOString().slice(0, 19);
    return `${time}Z payment customer=${customer} amount=${(below(90_000) / 100).toFixed(2)} status=${status}\n`;
  };
  let log = "";
  for (let first = 0; log.length < LENGTH; first += 5000) {
    log += Array.from({ length: 5000 }, (_, index) => line(first + index)).join("");
    await new Promise((resolve) => setTimeout(resolve));
  }
  return log.slice(0, log.lastIndexOf("\n", LENGTH - 1) + 1).padEnd(LENGTH, "\n");
}

const reply = (thought: string, code: string): string => `${thought}\n\n\`\`\`js\n${code}\n\`\`\``;

const ROOT_REPLIES = [
  reply(
    "The log is far too long to read, so I will look at its shape first.",
    `const lines = INPUTS.log.trimEnd().split("\\n");
console.log(lines.length, "lines");
console.log(lines.slice(0, 2).join("\\n"));
console.log(lines.find((line) => line.includes("failed")));`,
  ),
  reply(
    "One payment a line. I will give each of six sub-agents a part, and add up their counts.",
    `const size = Math.ceil(lines.length / 6);
const counts = await launch_subagents(
  Array.from({ length: 6 }, (_, i) => ({
    name: \`part-\${i + 1}\`,
    query: "Count the failed payments by customer and reason.",
    inputs: { part: lines.slice(i * size, (i + 1) * size).join("\\n") },
  })),
);

const totals = {};
for (const part of counts)
  for (const [customer, reasons] of Object.entries(part))
    for (const [reason, n] of Object.entries(reasons)) {
      const total = (totals[customer] ??= { customer, failed: 0, reasons: {} });
      total.failed += n;
      total.reasons[reason] = (total.reasons[reason] ?? 0) + n;
    }
const ranking = Object.values(totals).sort((a, b) => b.failed - a.failed);
for (const row of ranking.slice(0, 3)) console.log(row);`,
  ),
  reply(
    "One customer stands well clear of the rest.",
    `const [worst, next] = ranking;
const [reason, n] = Object.entries(worst.reasons).sort((a, b) => b[1] - a[1])[0];
done(
  \`**\${worst.customer}** had the most failed payments: \${worst.failed}, against \${next.failed} for the next. \` +
    \`The usual reason was \\\`\${reason}\\\` (\${n} times).\`,
);`,
  ),
];

const CHILD_REPLIES = [
  reply(
    "A pattern can pick out the failures.",
    `const counts = {};
const failures = INPUTS.part.split("\\n").filter((line) => line.includes("status=failed"));
for (const line of failures) {
  const [, customer, reason] = line.match(/customer=(\\S+).*reason=(\\S+)/);
  counts[customer] ??= {};
  counts[customer][reason] = (counts[customer][reason] ?? 0) + 1;
}
console.log(failures.length, "failures among", Object.keys(counts).length, "customers");`,
  ),
  reply("That is every failure in my part.", "done(counts);"),
];

const OFF_SCRIPT = reply(
  "My script ends here.",
  'done("The scripted model has no further replies. To ask your own questions, choose a model in the settings and start a new task.");',
);

export function replyTo({ agentId, messages }: ModelRequest): string {
  const turn = messages.filter(({ role }) => role === "assistant").length;
  return (agentId === "root" ? ROOT_REPLIES : CHILD_REPLIES)[turn] ?? OFF_SCRIPT;
}
