// The file that leads a command somewhere other than Azure's own addresses.
import { Agent } from 'node:https';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { CLOUDS } from '../../azure/cloud.js';
import { InputError } from '../../core/errors.js';
import { readInputText } from './input.js';
import { loopbackAgent } from './loopback-agent.js';

const MOST_BYTES = 2 ** 20;
const LOOPBACK_HOSTS = new Set(['localhost', '127.0.0.1', '[::1]']);

const httpsUrl = z
  .url({ protocol: /^https$/, error: 'must be an https:// URL' })
  .transform((url) => url.replace(/\/+$/, ''));
const token = z.string().regex(/^\S+$/, 'must be a bearer token').optional();

/** Other keys are ignored, so that the sandbox's ready line can be given as it is. */
const schema = z.object({
  armUrl: httpsUrl,
  keyVaultUrl: httpsUrl.optional(),
  routes: z.record(z.string(), httpsUrl).optional(),
  caFile: z.string().optional(),
  tokens: z
    .object({
      arm: token,
      batch: token,
      keyVault: token,
      serviceBus: token,
      storage: token,
      prometheus: token,
    })
    .optional(),
  watchdog: z.object({ storageUrl: httpsUrl, container: z.string().optional() }).optional(),
  /** The app's origin and key. */
  url: z.url({ protocol: /^https?$/ }).optional(),
  adminKey: z.string().optional(),
  serviceBus: z
    .object({ connectionString: z.string(), requestQueue: z.string(), rejectedQueue: z.string() })
    .optional(),
});

export type Endpoints = z.output<typeof schema>;

/** The whole text or, as in the output of a sandbox that went on printing, its first line. */
function parseFirst(text: string, path: string): unknown {
  for (const candidate of [text, text.trimStart().split('\n', 1).join('')]) {
    try {
      return JSON.parse(candidate);
    } catch {
      // The parser's own message would quote the tokens.
    }
  }
  throw new InputError(`${path} is not JSON. It should hold the first line of "poolkeeper sandbox --json".`);
}

export async function readEndpoints(path: string): Promise<Endpoints> {
  const { data, error } = schema.safeParse(parseFirst(await readInputText(path, MOST_BYTES), path));
  if (!error) return { ...data, caFile: data.caFile && resolve(dirname(path), data.caFile) };
  const problems = error.issues.map((issue) => `${issue.path.join('.') || 'the file'}: ${issue.message}`);
  throw new InputError(`${path} does not describe endpoints. ${problems.join('; ')}.`);
}

export function routesOf({ routes, keyVaultUrl }: Endpoints): Record<string, string> {
  const vaults = Object.values(CLOUDS).flatMap((cloud): [string, string][] =>
    keyVaultUrl ? [[`https://*.${cloud.keyVaultSuffix}`, keyVaultUrl]] : [],
  );
  return { ...routes, ...Object.fromEntries(vaults) };
}

/** Where Resource Manager is on this machine, nothing outside it is called, whatever hosts a config names. */
export async function agentFor({ armUrl, caFile }: Endpoints): Promise<Agent> {
  const ca = caFile ? await readInputText(caFile, MOST_BYTES) : undefined;
  const local = LOOPBACK_HOSTS.has(new URL(armUrl).hostname);
  return ca && local ? loopbackAgent(ca) : new Agent({ keepAlive: true, ca });
}
