// Runs a hook or a tool of an `LlmNode` that is given as code.

import type { Json } from "../../base/json";
import type { Patch } from "../../contracts/conversation";
import type { Invocation } from "./invocation";
import type { OutcomeData } from "./outcomes";
import { Outcome } from "./outcomes";
import builders from "./outcomes?guest";

const IN_SCOPE =
  "stay, direct, taskResult, go, directTo, fanout, finish, retryWithModel, getState, saveState, saveContext";

/** The user's code comes first, so that its errors give its own line numbers. What it saves is applied afterwards. */
const program = (code: string): string => `const main = async ({ ${IN_SCOPE} }) => {${code}
};
const builders = ${builders}, patches = [];
let own = $own;
const given = await main({
  ...builders,
  getState: () => own,
  saveState: (patch) => void patches.push({ channel: "", patch: (own = { ...own, ...patch }, patch) }),
  saveContext: (patch) => void patches.push({ patch }),
});
if (given?.cleanups?.length) throw new Error("A sandbox has nothing to clean up.");
return given instanceof builders.Outcome ? { outcome: given.data, patches } : { value: given, patches };`;

export async function evaluateHook(invocation: Invocation, code: string, args: object): Promise<unknown> {
  const given = Object.fromEntries(Object.entries(args).map(([name, value]) => [name, value ?? null]));
  const ran = await invocation.context.evaluate(program(code), {
    ...given,
    state: invocation.state,
    $own: invocation.localState,
  });
  const {
    outcome,
    value,
    patches = [],
  }: { outcome?: OutcomeData; value?: Json; patches?: Patch[] } = Object(ran);
  for (const { channel, patch } of patches) {
    if (channel === undefined) invocation.saveContext(patch);
    else invocation.save(patch);
  }
  return outcome ? new Outcome({ ...outcome, patches: undefined }) : (value ?? undefined);
}
