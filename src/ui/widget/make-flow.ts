// The widget imports this file, and with it the engine, only when it first has a run. Most visitors never start one.
import { Flow, type FlowOptions, type ModelConfig, type Runtime } from "../../index";
import { FRONTEND_OPTIONS } from "../state/frontend";
import { agentOptionsIn, type WidgetOptions } from "./options";
import type { Source } from "./source";
import { modelsFor } from "./widget-models";

export function makeFlow(
  options: WidgetOptions,
  source: Source,
  runtime: Runtime,
  ownModel?: ModelConfig,
): Flow {
  const { tools, nodeTypes, limits } = options;
  const given: FlowOptions = { ...FRONTEND_OPTIONS, ...agentOptionsIn(options), tools, nodeTypes, limits };
  // A scripted graph has one model, which stands for all and has no price.
  if (source.graph?.scripted)
    Object.assign(given, { cheapModel: undefined, limits: { ...limits, dollars: undefined } });
  return new Flow({ ...given, models: modelsFor(source, options, ownModel), store: source.store, runtime });
}
