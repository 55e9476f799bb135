// An element fetches the engine when it first has a run, which on most pages is never.
import { Flow, type FlowOptions, type ModelConfig, type Runtime } from "../../index";
import { AS_SHOWN } from "../state/bench";
import { modelsFor } from "./needs";
import { agentOptionsIn, type Options } from "./options";
import type { Source } from "./source";

export function makeFlow(options: Options, source: Source, runtime: Runtime, ownModel?: ModelConfig): Flow {
  const { tools, nodeTypes, limits } = options;
  const given: FlowOptions = { ...AS_SHOWN, ...agentOptionsIn(options), tools, nodeTypes, limits };
  // A scripted graph has one model, which stands for all and has no price.
  if (source.graph?.scripted)
    Object.assign(given, { cheapModel: undefined, limits: { ...limits, dollars: undefined } });
  return new Flow({ ...given, models: modelsFor(source, options, ownModel), store: source.store, runtime });
}
