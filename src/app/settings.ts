import { X509Certificate } from 'node:crypto';
import { z } from 'zod';
import type { StorageAddress } from '../azure/blobs.js';
import { type Cloud, type CloudName, CLOUDS } from '../azure/cloud.js';
import { InputError } from '../core/errors.js';
import { nearest } from '../core/text.js';
import type { SignIn } from './keeper/services.js';

/** The Service Bus trigger's `connection`: the Functions host reads the settings that start with it. */
export const BUS_CONNECTION = 'POOLKEEPER_SERVICE_BUS';

export const WATCHDOG_CONTAINER = 'watchdog';

const httpsUrl = z
  .url({ protocol: /^https$/, error: 'must be an https:// URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const queueName = z.string().regex(/^[a-z\d]([\w./-]{0,258}[a-z\d])?$/i, 'must be the name of a queue');
const containerName = z
  .string()
  .regex(/^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/, 'must be 3 to 63 lower-case letters, digits and hyphens');
const clientId = z.guid('must be a client id, which is a GUID');
const cloudNames = Object.keys(CLOUDS) as CloudName[];

const routes = z
  .string()
  .transform((text): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  })
  .pipe(z.record(z.string(), httpsUrl, { error: 'must be a JSON object from origins to https:// URLs' }));

/** The portal turns a setting's line breaks into spaces, so each certificate is read and written again. */
function certificatesIn(pem: string): string[] {
  try {
    return [...pem.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g)].map(
      ([, body = '']) => new X509Certificate(Buffer.from(body, 'base64')).toString(),
    );
  } catch {
    return [];
  }
}

const schema = z.object({
  POOLKEEPER_STORAGE_URL: httpsUrl
    .optional()
    .describe("The blob service that holds config, state and journal, reached with the app's identity."),
  POOLKEEPER_STORAGE_CONNECTION_STRING: z
    .string()
    .regex(/AccountKey=|SharedAccessSignature=|UseDevelopmentStorage=/, 'must be a Storage connection string')
    .optional()
    .describe('The same by key, in place of the URL.'),
  POOLKEEPER_CONTAINER: containerName
    .default('poolkeeper')
    .describe('The container in it. Created if missing.'),
  POOLKEEPER_WATCHDOG_STORAGE_URL: httpsUrl
    .optional()
    .describe(
      "The watchdog's blob service, which takes the app's heartbeats. Without it, there is no watchdog.",
    ),
  POOLKEEPER_WATCHDOG_CONTAINER: containerName.default(WATCHDOG_CONTAINER).describe('The container in it.'),
  POOLKEEPER_SERVICE_BUS__fullyQualifiedNamespace: z
    .string()
    .regex(/^[a-z\d][a-z\d.-]*$/i, 'must be a host name, such as contoso.servicebus.windows.net')
    .optional()
    .describe("The namespace of the request and rejected queues, reached with the app's identity."),
  POOLKEEPER_SERVICE_BUS__credential: z
    .string()
    .optional()
    .describe('For the Functions host: `managedidentity`, with a user-assigned identity.'),
  POOLKEEPER_SERVICE_BUS__clientId: clientId
    .optional()
    .describe("For the Functions host: that identity's client id."),
  POOLKEEPER_SERVICE_BUS: z
    .string()
    .regex(/Endpoint=sb:\/\//i, 'must be a Service Bus connection string')
    .optional()
    .describe('A connection string, in place of the namespace. With neither, the app takes no messages.'),
  POOLKEEPER_REQUEST_QUEUE: queueName.default('requests').describe('The queue that submitters send to.'),
  POOLKEEPER_REJECTED_QUEUE: queueName
    .default('rejected')
    .describe('The queue for messages that can never succeed.'),
  POOLKEEPER_ADMIN_KEY: z
    .string()
    .min(16, 'must be at least 16 characters long')
    // The platform leaves a reference that it cannot resolve in place, and that text is no secret.
    .transform((key) => (key.startsWith('@Microsoft.') ? undefined : key))
    .optional()
    .describe(
      'The key that opens the API. Without it, or as an unresolved Key Vault reference, no key does.',
    ),
  POOLKEEPER_ENTRA_TENANT_ID: z
    .guid('must be a tenant id, which is a GUID')
    .toLowerCase()
    .optional()
    .describe('The tenant whose tokens open the API. Set the audience too.'),
  POOLKEEPER_ENTRA_AUDIENCE: z
    .string()
    .optional()
    .describe('The client id or App ID URI of the registration that those tokens are for.'),
  POOLKEEPER_ENTRA_AUTHORITY: httpsUrl
    .optional()
    .describe("The address of their issuer and its keys, in place of the cloud's."),
  POOLKEEPER_APP_SERVICE_AUTH: z
    .stringbool('must be true or false')
    .optional()
    .describe('`true` only where App Service authentication is on. Its sign-ins then open the API.'),
  POOLKEEPER_CLOUD: z
    .string()
    .toLowerCase()
    .pipe(z.enum(cloudNames, `must be one of ${cloudNames.join(', ')}`))
    .default('public')
    .describe('`public`, `usgovernment` or `china`.'),
  POOLKEEPER_ARM_URL: httpsUrl.optional().describe("Resource Manager's address, in place of the cloud's."),
  POOLKEEPER_ROUTES: routes
    .optional()
    .describe('JSON from origins that the config names (`*` matches any text) to the URLs to call instead.'),
  POOLKEEPER_CA_CERTIFICATES: z
    .string()
    .transform(certificatesIn)
    .refine((found) => found.length > 0, 'must hold certificates in PEM form')
    .optional()
    .describe('Private certificate authorities to trust, as PEM text.'),
  AZURE_CLIENT_ID: clientId
    .optional()
    .describe("The user-assigned identity's client id. Without it, the system-assigned identity is used."),
});

export type SettingName = keyof typeof schema.shape;

export interface SettingInfo {
  name: SettingName;
  description: string;
  default?: string;
}

/** Every app setting that poolkeeper knows. */
export const SETTINGS: readonly SettingInfo[] = Object.entries(schema.shape).map(([name, field]) => ({
  name: name as SettingName,
  description: field.description ?? '',
  default: field.parse(undefined) as string | undefined,
}));

export interface BusSettings {
  address: { namespace: string } | { connectionString: string };
  requestQueue: string;
  rejectedQueue: string;
}

export interface Settings {
  storage: StorageAddress;
  container: string;
  watchdog?: { storage: StorageAddress; container: string };
  bus?: BusSettings;
  adminKey?: string;
  signIn: SignIn;
  cloud: Cloud;
  /** From patterns of origins to the URLs to call. The first that matches wins. */
  routes: Record<string, string>;
  /** In PEM. */
  authorities: string[];
  clientId?: string;
  /** Not grave enough to stop the app, which would leave every pool at its size and its bill. */
  warnings: string[];
}

type Values = z.output<typeof schema>;
type Environment = Readonly<Record<string, string | undefined>>;

function storageOf(values: Values): StorageAddress {
  const { POOLKEEPER_STORAGE_URL: url, POOLKEEPER_STORAGE_CONNECTION_STRING: connectionString } = values;
  if (url && !connectionString) return { url };
  if (connectionString && !url) return { connectionString };
  throw new InputError('Set exactly one of POOLKEEPER_STORAGE_URL and POOLKEEPER_STORAGE_CONNECTION_STRING.');
}

function busOf(values: Values): BusSettings | undefined {
  const { POOLKEEPER_REQUEST_QUEUE: requestQueue, POOLKEEPER_REJECTED_QUEUE: rejectedQueue } = values;
  if (requestQueue.toLowerCase() === rejectedQueue.toLowerCase()) {
    throw new InputError(
      'POOLKEEPER_REQUEST_QUEUE and POOLKEEPER_REJECTED_QUEUE must name different queues.',
    );
  }
  // Where both are set, the Functions host takes the connection string; so must we.
  const connectionString = values.POOLKEEPER_SERVICE_BUS;
  if (connectionString) return { address: { connectionString }, requestQueue, rejectedQueue };
  const namespace = values.POOLKEEPER_SERVICE_BUS__fullyQualifiedNamespace;
  return namespace ? { address: { namespace }, requestQueue, rejectedQueue } : undefined;
}

function signInOf(values: Values, cloud: Cloud, environment: Environment): SignIn {
  const { POOLKEEPER_ENTRA_TENANT_ID: tenantId, POOLKEEPER_ENTRA_AUDIENCE: audience } = values;
  if (!tenantId !== !audience)
    throw new InputError('Set both POOLKEEPER_ENTRA_TENANT_ID and POOLKEEPER_ENTRA_AUDIENCE, or neither.');
  const authority = values.POOLKEEPER_ENTRA_AUTHORITY ?? cloud.authorityHost;
  // If the platform says that authentication is off, that wins over a leftover setting of ours.
  const switchedOff = environment.WEBSITE_AUTH_ENABLED?.toLowerCase() === 'false';
  return {
    entra: tenantId && audience ? { authority, tenantId, audience } : undefined,
    appServiceAuth: values.POOLKEEPER_APP_SERVICE_AUTH === true && !switchedOff,
  };
}

function unknownSettingWarnings(environment: Environment): string[] {
  const names = SETTINGS.map(({ name }) => name.toUpperCase());
  return Object.keys(environment).flatMap((name) => {
    if (!name.startsWith('POOLKEEPER_') || names.includes(name.toUpperCase())) return [];
    const meant = SETTINGS[names.indexOf(nearest(name, names) ?? '')]?.name;
    return [`The app setting ${name} is unknown and ignored.${meant ? ` Did you mean ${meant}?` : ''}`];
  });
}

/** An empty setting counts as unset. Errors never repeat a value, since it may be a secret. */
export function readSettings(environment: Environment): Settings {
  const given = SETTINGS.map(({ name }) => [name, environment[name]?.trim() || undefined]);
  const { data: values, error } = schema.safeParse(Object.fromEntries(given));
  if (error) {
    const problems = error.issues.map(
      ({ path, message }) => `The app setting ${String(path[0])} ${message}.`,
    );
    throw new InputError(problems.join(' '));
  }
  const { POOLKEEPER_WATCHDOG_STORAGE_URL: watchdogUrl, POOLKEEPER_WATCHDOG_CONTAINER: watchdogContainer } =
    values;
  const cloud = CLOUDS[values.POOLKEEPER_CLOUD];
  return {
    storage: storageOf(values),
    container: values.POOLKEEPER_CONTAINER,
    watchdog: watchdogUrl ? { storage: { url: watchdogUrl }, container: watchdogContainer } : undefined,
    bus: busOf(values),
    adminKey: values.POOLKEEPER_ADMIN_KEY,
    signIn: signInOf(values, cloud, environment),
    cloud: { ...cloud, armUrl: values.POOLKEEPER_ARM_URL ?? cloud.armUrl },
    routes: values.POOLKEEPER_ROUTES ?? {},
    authorities: values.POOLKEEPER_CA_CERTIFICATES ?? [],
    clientId: values.AZURE_CLIENT_ID,
    warnings: unknownSettingWarnings(environment),
  };
}
