import { isObject } from "../../base/json";
import { defineNode, field } from "../define";

/** The user's code comes first, so that its errors give its own line numbers. */
const program = (code: string): string => `const main = async () => {${code}
};
const stop = () => globalThis.stop({ $state: state });
return { outputs: await main(), state };`;

export const code = defineNode({
  type: "code",
  palette: {
    title: "Code",
    about: "JavaScript in the sandbox",
    group: "Logic",
    config: { code: "return { value: inputs.value };" },
  },
  repeatable: true,
  takesFiles: true,
  configSchema: field.object({ code: field.text }),
  fields: { code: { kind: "code" } },
  async run(inputs, context) {
    const ran = await context.evaluate(program(context.config.code), { inputs, state: context.state });
    if (!isObject(ran) || !isObject(ran.state))
      throw new Error("Its code must return its outputs, and leave state an object.");
    context.state = ran.state;
    return ran.outputs;
  },
});
