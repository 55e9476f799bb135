import { RunFailure } from "../../base/errors";
import { DEFAULT_MODEL } from "../../contracts/model";
import { ModelClient } from "../../model/client";
import type { Host } from "../host";
import { InnerFlow } from "../host";
import { credentialsIn } from "./flow-secrets";

/** The model of this name, ready to be called. */
export function modelOf(host: Host, name: string): ModelClient | InnerFlow {
  const model = host.models.get(name);
  if (!model) {
    const option = name === DEFAULT_MODEL ? "`model`" : "`models`";
    throw new RunFailure(
      "LLM_FAILED",
      `This Flow has no model named "${name}". Give it one in its ${option} option.`,
      { missingModel: name },
    );
  }
  if (model.source instanceof InnerFlow) return model.source;
  model.client ??= new ModelClient(name, model.source, credentialsIn(host), host.options);
  return model.client;
}

/** What tells a model's replies from another's. A Flow is known by its own models and tools. */
export function identityOf(host: Host, name: string): unknown {
  const model = modelOf(host, name);
  if (model instanceof ModelClient) return model.identity;
  const { models, tools } = model.host;
  return [name, tools.names, Array.from(models.keys(), (inner) => identityOf(model.host, inner))];
}
