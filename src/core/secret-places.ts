// Where a secret may stand in a config, a pool, an extension or a task. What stands there is hidden, whatever it looks like.
import { isFields, type Path } from './plain-data.js';
import { parseSecretUrl } from './vault-address.js';

/** Replaces a hidden value in logs and replies. The value cannot be restored from it. */
export const HIDDEN = 'REDACTED';

/** Replaces a hidden value in a fetched config. The value is restored when that config is stored again. */
export const PLACEHOLDER = /REDACTED-[\da-f]{12}/g;

/** How much of a value is hidden, from most to least. Of a link, that is its query and its user-info. */
export const PLACES = ['whole', 'link', 'linksInText', 'open'] as const;
export type Place = (typeof PLACES)[number];

/** Gives what is shown in place of one hidden part. */
export type Hide = (part: string) => string;

const HIDDEN_FIELD =
  /^((coordination)?commandLine|value|(containerRun|mount|blobfuse)Options|webhook|password|(account|sas|sshPrivate)Key)$/i;
/** With its parent, since a pool or a queue may be called `settings` too. */
const EXTENSION_SETTINGS = /(^|\.)(extensions|properties)\.(protectedS|s)ettings(\.|$)/i;
const APP_SERVICE_REFERENCE = /^@Microsoft\.KeyVault\(\s*SecretUri\s*=\s*([^\s)]+)\s*\)$/i;

const LINK_IN_TEXT = /:\/\/[^\s"'<>]+/g;
const QUERY = /(?<=\?).+/s;
const USER_INFO = /(?<=:\/\/)[^\s/?"]+(?=@)/g;

export function isPlaceholder(text: string): boolean {
  return text.match(PLACEHOLDER)?.[0] === text;
}

export function isHiddenField(name: string): boolean {
  return HIDDEN_FIELD.test(name);
}

/** The place of the text or number at `path`. */
export function placeAt(path: Path): Place {
  const keys = path.filter((step) => typeof step === 'string');
  const field = keys.at(-1) ?? '';
  const isSignalHeader = keys.at(-2) === 'headers' && keys.at(-5) === 'signals';
  if (isSignalHeader || isHiddenField(field) || EXTENSION_SETTINGS.test(keys.join('.'))) return 'whole';
  if (field === 'url' && keys.at(-3) === 'webhooks') return 'whole';
  if (/url$/i.test(field)) return 'link';
  return field === 'formula' ? 'open' : 'linksInText';
}

/** The secret's URL, where the text is a reference in App Service's spelling. */
export function appServiceReference(text: string): string | undefined {
  return APP_SERVICE_REFERENCE.exec(text.trim())?.[1];
}

/** A Key Vault reference only says where a secret is. */
function isVaultReference(text: string): boolean {
  return parseSecretUrl(appServiceReference(text) ?? text) !== undefined;
}

export function hideText(text: string, place: Place, hide: Hide = () => HIDDEN): string {
  if (place === 'open' || text === '') return text;
  if (place === 'whole') return isVaultReference(text) ? text : hide(text);
  const withoutQuery = (link: string): string => link.replace(QUERY, (query) => hide(query));
  const rest = place === 'link' ? withoutQuery(text) : text.replace(LINK_IN_TEXT, withoutQuery);
  return rest.replace(USER_INFO, (user) => hide(user));
}

/** A copy of plain data that is fit to show. `path` says where the data itself stands. */
export function hideValues(value: unknown, path: Path = [], hide: Hide = () => HIDDEN): unknown {
  if (typeof value === 'string') return hideText(value, placeAt(path), hide);
  if (typeof value === 'number') return placeAt(path) === 'whole' ? hide(String(value)) : value;
  if (Array.isArray(value)) return value.map((item) => hideValues(item, path, hide));
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [key, hideValues(child, [...path, key], hide)]),
  );
}

/** All that `hideValues` would hide. */
export function hiddenIn(value: unknown): string[] {
  const parts = new Set<string>();
  hideValues(value, [], (part) => {
    parts.add(part);
    return HIDDEN;
  });
  return [...parts];
}
