import { findJson } from "../../src/base/find-json";
import { toJson } from "../../src/base/packing/packing";
import { extract } from "../../src/nodes/builtin/prompt/extraction";
import { parseText } from "../../src/nodes/builtin/text-parse";
import { fenced, findCell } from "../../src/run/code-block";
import { ensure, nested, times } from "./verdict.js";

const GRAMMAR = {
  reply: ["§part", "§part§eol§part", "§part§eol§reply", "§part §reply"],
  part: [
    "§prose",
    "§fence§tag§eol§code§eol§fence",
    "§prose §fence§tag§eol§code§fence",
    "```js §code```",
    "§json",
    "§fence§tag§eol§json§eol§fence",
  ],
  fence: ["```", "~~~", "````", "  ```", "``"],
  tag: ["js", "", "json", "TypeScript", " repl", "python", "js title=`a`"],
  eol: ["\n", "\r\n", "\n\n", "\r"],
  prose: ["Yes.", "no", "See [1] and {this}.", "ΝΑΙ да", "a+b (maybe)", 'He said "yes', "\\"],
  code: ["done(1)", "/* a", "*/", "`a`", "§code§eol§code", "'```'"],
  json: [
    "§scalar",
    '{"n": §scalar, "s": §scalar}',
    '{"l": [§json, §json], "b": §json}',
    "[§json]",
    '{"__proto__": §json}',
  ],
  scalar: ["1", '"12.5"', "1e999", "12345678901234567890", '" TRUE "', "null", '"a\\"}"', "-0"],
};
const FIELDS = [
  { field: "n", shape: "number" },
  { field: "s" },
  { field: "l", shape: "string[]" },
  { field: "b", shape: "boolean" },
  { field: "__proto__" },
];

async function read({ text, choices = ["yes", "no"], key = "n" }) {
  const { code, codeEnd = 0, flaw } = findCell(text);
  ensure(code.length <= text.length && codeEnd <= text.length, "The cell is not inside the reply.");
  ensure(codeEnd > 0 || flaw, "A reply has neither a cell nor a flaw.");
  const json = findJson(text);
  if (json)
    ensure(
      JSON.stringify(JSON.parse(text.slice(json.start, json.end))) === JSON.stringify(json.value),
      "The JSON is not at its place.",
    );
  const search = { choices, json_key: key, default: "" };
  const choice = await parseText(text, { ...search, mode: "choice" });
  ensure(choice.value === "" || choices.includes(choice.value), "A choice was made up.");
  // All of it goes into a journal.
  toJson(extract(FIELDS, text));
  toJson((await parseText(text, { ...search, mode: "json_field" })).value);
  if (!/\r|\/\*|~{3}/.test(text))
    ensure(findCell(fenced(text, "js")).code === text, "A fenced text does not read back.");
  return json || codeEnd > 0 ? "read" : "refused";
}

export const replies = {
  make(dice) {
    const text = dice.expand(GRAMMAR, "reply");
    return {
      text: dice.oneIn(2) ? dice.mutateText(text, [...GRAMMAR.fence, ...'{}[]"\\']) : text,
      choices: [
        "yes",
        ...dice.list(3, () => dice.pick(["no", "ναι", "a+b", "(", "\\", "[1]", "\ud800", "-"])),
      ],
      key: dice.word(),
    };
  },
  read,
  shapes: {
    "tildes before a backtick": (n) => ({ text: `${"~".repeat(n)}\`` }),
    "a long tag before a backtick": (n) => ({ text: `\`\`\`${"a".repeat(n)}\`` }),
    "blanks after a fence": (n) => ({ text: `\`\`\`js${" ".repeat(n)}x\`` }),
    fences: (n) => ({ text: "```\n".repeat(n / 4) }),
    "fences on one line": (n) => ({ text: `\`\`\`js ${"``` ".repeat(n / 4)}x` }),
    "open brackets": (n) => ({ text: "[ {".repeat(n / 4) }),
    "nested JSON": (n) => ({ text: `{"n":${nested("[", "", "]", n / 2)}}` }),
    "digits that are no number": (n) => ({ text: `{"n":"${"1".repeat(n)}x"}` }),
    "many choices, often found": (n) => ({
      text: "c7\n".repeat(n / 4),
      choices: times(2000, (i) => `c${i}`),
    }),
    "long choices": (n) => ({
      text: "a ".repeat(n / 64),
      choices: times(20, (i) => `${"a ".repeat(490)}${i}`),
    }),
  },
};
