import { tryCondition } from "../../src/graph/routing/conditions";
import { ensure, nested, refused, times } from "./verdict.js";

const OPERATORS =
  "var missing missing_some if ?: == === != !== ! !! or and > >= < <= max min + - * / % merge in cat substr map filter reduce all none some now today".split(
    " ",
  );
const PATHS = [
  "output",
  "output.list",
  "output.list.0",
  "output.text",
  "output.any",
  "message.data",
  "message.data.n",
  "memory.m.a",
  "now()",
  "output.constructor",
];

export function ruleOf(dice, depth = 4, paths = PATHS) {
  if (depth === 0 || dice.oneIn(5)) return dice.oneIn(2) ? { var: dice.pick(paths) } : dice.json(0);
  const inner = (within = paths) => ruleOf(dice, depth - 1, within);
  if (dice.oneIn(8)) return dice.list(3, () => inner());
  const operator = dice.pick(OPERATORS);
  if (/^(map|filter|reduce|all|none|some)$/.test(operator))
    return {
      [operator]: [
        dice.oneIn(2) ? { var: "output.list" } : inner(),
        inner(["", "current", "accumulator"]),
        inner(),
      ],
    };
  return { [operator]: dice.oneIn(6) ? inner() : dice.list(3, () => inner()) };
}

const accumulator = { var: "accumulator" };
const folded = (step, n) => ({
  rule: { "==": [{ reduce: [{ var: "output.list" }, step, "ab"] }, "x"] },
  values: { output: { list: times(n, (i) => i) } },
});

export const conditions = {
  make(dice) {
    const holder = [ruleOf(dice)];
    const output = { list: dice.list(40, () => dice.json(1)), text: dice.word(), any: dice.json(3) };
    const values = { output, message: { data: { n: dice.json() } }, memory: { m: dice.json() } };
    return { rule: (dice.oneIn(4) ? dice.mutateJson(holder) : holder)[0] ?? null, values };
  },
  read({ rule, values = {} }) {
    try {
      ensure(typeof tryCondition(rule, values) === "boolean", "Cannot read the result as true or false.");
      return "read";
    } catch (error) {
      return refused(error);
    }
  },
  shapes: {
    "a list that doubles": (n) => folded([accumulator, accumulator], n / 2048),
    "a list that deepens": (n) => folded([accumulator], n / 4),
    "a text that doubles": (n) => folded({ cat: [accumulator, accumulator] }, n),
    "a list that grows": (n) => folded({ merge: [accumulator, 1] }, n),
    "a text many times in a list": (n) => ({
      rule: { cat: [{ map: [{ var: "output.list" }, "x".repeat(n)] }] },
      values: { output: { list: times(n / 8, () => 0) } },
    }),
    "a deep rule": (n) => ({ rule: JSON.parse(nested('{"!":', "1", "}", n / 8)) }),
    "a deep path": (n) => ({ rule: { var: JSON.parse(nested("[", "", "]", n / 2)) } }),
    "a wide rule": (n) => ({ rule: { and: times(n, () => 1) } }),
    "loops in loops": (n) => ({
      rule: times(5, () => 0).reduce(
        (inner) => ({ map: [times(Math.min(300, n / 1024), () => 1), inner] }),
        1,
      ),
    }),
  },
};
