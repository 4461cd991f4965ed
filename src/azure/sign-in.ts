// The credential that the command line signs in to Azure with.
import {
  type AccessToken,
  AzureCliCredential,
  AzureDeveloperCliCredential,
  AzurePowerShellCredential,
  ChainedTokenCredential,
  EnvironmentCredential,
  ManagedIdentityCredential,
  type TokenCredential,
} from '@azure/identity';
import type { Cloud } from './cloud.js';
import { HOUR, MINUTE } from '../core/clock.js';
import { AzureError } from '../core/errors.js';

/** Bearer tokens that someone got by other means. */
type Tokens = Partial<Record<'arm' | 'batch' | 'keyVault' | 'serviceBus' | 'storage' | 'prometheus', string>>;

interface SignIn {
  cloud: Cloud;
  tenant?: string;
  managedIdentity?: string | true;
  tokens?: Tokens;
}

const RENEW_BEFORE = 10 * MINUTE;

/** The first label of a scope's host names the service, in every cloud. */
const TOKEN_NAMES = new Map<string, keyof Tokens>([
  ['management', 'arm'],
  ['batch', 'batch'],
  ['vault', 'keyVault'],
  ['servicebus', 'serviceBus'],
  ['storage', 'storage'],
  ['prometheus', 'prometheus'],
]);

/** Never falls back on a real sign-in, whose tokens the file's endpoints have no business seeing. */
function fromTokens(tokens: Tokens): TokenCredential {
  return {
    getToken(scopes) {
      const scope = [scopes].flat()[0] ?? '';
      const name = TOKEN_NAMES.get(/^https:\/\/(\w+)\./.exec(scope)?.[1] ?? '');
      const token = name && tokens[name];
      if (token) return Promise.resolve({ token, expiresOnTimestamp: Date.now() + HOUR });
      const message = `The endpoints file has no token for ${scope}.${name ? ` Add tokens.${name}.` : ''}`;
      return Promise.reject(new AzureError('denied', message, { code: 'NotSignedIn' }));
    },
  };
}

/** Unlike `DefaultAzureCredential`, it never probes the network for a managed identity. */
function developerChain({ cloud, tenant: tenantId }: SignIn): TokenCredential {
  const chain = new ChainedTokenCredential(
    new EnvironmentCredential({ authorityHost: cloud.authorityHost }),
    new AzureCliCredential({ tenantId }),
    new AzureDeveloperCliCredential({ tenantId }),
    new AzurePowerShellCredential({ tenantId }),
  );
  return {
    getToken: (scopes, options) =>
      chain.getToken(scopes, options).catch((error: unknown) => {
        if (!(error instanceof Error) || error.name !== 'AggregateAuthenticationError') throw error;
        const advice =
          'You are not signed in to Azure. Run "az login", "azd auth login" or "Connect-AzAccount"; ' +
          'or set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET; or pass --managed-identity.';
        throw new AzureError('denied', advice, { code: 'NotSignedIn' });
      }),
  };
}

/** The command-line tools take a second or more for each token, and every client asks for its own. */
function withTokenCache(credential: TokenCredential): TokenCredential {
  const asked = new Map<string, Promise<AccessToken | null>>();
  return {
    async getToken(scopes, options) {
      const key = JSON.stringify([[scopes].flat(), options?.tenantId, options?.claims]);
      const earlier = asked.get(key);
      const held = earlier && (await earlier.catch(() => null));
      if (held && held.expiresOnTimestamp - Date.now() > RENEW_BEFORE) return held;
      const token = credential.getToken(scopes, options);
      asked.set(key, token);
      return token;
    },
  };
}

export function credentialFor(signIn: SignIn): TokenCredential {
  const { managedIdentity, tokens } = signIn;
  if (managedIdentity) {
    return new ManagedIdentityCredential({
      clientId: managedIdentity === true ? undefined : managedIdentity,
    });
  }
  return tokens ? fromTokens(tokens) : withTokenCache(developerChain(signIn));
}
