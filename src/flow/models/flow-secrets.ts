import { type Credentials, credentialsOf } from "../../base/secrets/credentials";
import { Secrets } from "../../base/secrets/secrets";
import { isConfig } from "../../model/config";
import type { Host } from "../host";
import { InnerFlow } from "../host";

const known = new WeakMap<Host, Secrets>();

/** Those of all a Flow's models and MCP servers. One gateway may be behind several, and echo any of them. */
export function credentialsIn({ models, tools }: Host): Credentials[] {
  const ofTools = tools.names.flatMap((name) => credentialsOf(tools.get(name) ?? {}) ?? []);
  const ofModels = [...models.values()].flatMap(({ source }) => {
    if (source instanceof InnerFlow) return credentialsIn(source.host);
    return isConfig(source) ? [source] : [];
  });
  return [...ofModels, ...new Set(ofTools)];
}

export function secretsOf(host: Host): Secrets {
  const secrets = known.get(host) ?? new Secrets(...credentialsIn(host));
  known.set(host, secrets);
  return secrets;
}
