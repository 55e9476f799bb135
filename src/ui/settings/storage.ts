// Where the settings are kept. sessionStorage has this tab's whole copy, so that its keys stay with their endpoints
// whatever other tabs choose. localStorage has the copy for new tabs, with keys only if the person asked for that.
import { DEFAULT_LIMITS, withoutCredentials } from "../../index";
import { BLANK_MODEL, type Settings } from "./settings";

const DEFAULTS: Settings = {
  models: [BLANK_MODEL],
  servers: [],
  rememberKey: false,
  tokens: DEFAULT_LIMITS.tokens,
};

const storageKeyOf = (storeName: string): string => `${storeName}:settings:1`;

export function withoutKeys(settings: Settings): Settings {
  const models = settings.models.map((one) => ({
    ...one,
    apiKey: "",
    baseUrl: withoutCredentials(one.baseUrl),
    model:
      one.provider === "wllama" && URL.canParse(one.model)
        ? withoutCredentials(one.model, { keepPath: true })
        : one.model,
  }));
  const servers = settings.servers.map((one) => ({ ...one, apiKey: "", url: withoutCredentials(one.url) }));
  return { ...settings, models, servers };
}

export function loadSettings(storeName: string): Settings {
  try {
    const key = storageKeyOf(storeName);
    return { ...DEFAULTS, ...JSON.parse(sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "{}") };
  } catch {
    return DEFAULTS;
  }
}

export function saveSettings(storeName: string, settings: Settings): void {
  const key = storageKeyOf(storeName);
  sessionStorage.setItem(key, JSON.stringify(settings));
  localStorage.setItem(key, JSON.stringify(settings.rememberKey ? settings : withoutKeys(settings)));
}

/**
 * Whether "Remember keys" should still be ticked. It is not once another tab has removed one of this tab's keys from
 * localStorage, since saving here would then put the key back without the person's asking.
 */
export function isStillRemembered(storeName: string, settings: Settings): boolean {
  const keysIn = ({ models, servers }: Settings): string[] => [
    ...models.flatMap(({ apiKey, baseUrl, model }) => [apiKey, baseUrl, model]),
    ...servers.flatMap(({ apiKey, url }) => [apiKey, url]),
  ];
  try {
    const stored: Settings = JSON.parse(localStorage.getItem(storageKeyOf(storeName)) ?? "{}");
    if (!settings.rememberKey || !stored.rememberKey) return false;
    const kept = new Set([...keysIn(stored), ...keysIn(withoutKeys(settings))]);
    return keysIn(settings).every((key) => kept.has(key));
  } catch {
    return false;
  }
}
