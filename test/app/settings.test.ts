import { describe, expect, it } from 'vitest';
import { readSettings } from '../../src/app/settings.js';

const STORAGE = { POOLKEEPER_STORAGE_URL: 'https://state.blob.core.windows.net/' };

describe('app settings', () => {
  it('needs only storage', () => {
    expect(readSettings({ ...STORAGE, POOLKEEPER_ADMIN_KEY: ' ' })).toMatchObject({
      storage: { url: 'https://state.blob.core.windows.net' },
      container: 'poolkeeper',
      bus: undefined,
      adminKey: undefined,
      cloud: { armUrl: 'https://management.azure.com' },
      warnings: [],
    });
  });

  it('reads the namespace and the cloud', () => {
    const namespace = 'bus.servicebus.chinacloudapi.cn';
    expect(
      readSettings({
        ...STORAGE,
        POOLKEEPER_CLOUD: 'China',
        POOLKEEPER_SERVICE_BUS__fullyQualifiedNamespace: namespace,
      }),
    ).toMatchObject({
      bus: { address: { namespace }, requestQueue: 'requests', rejectedQueue: 'rejected' },
      cloud: { armUrl: 'https://management.chinacloudapi.cn' },
    });
  });

  it.each([
    ['POOLKEEPER_STORAGE_URL', 'http://hunter2.example', 'must be an https:// URL'],
    ['POOLKEEPER_STORAGE_CONNECTION_STRING', 'AccountKey=hunter2', 'exactly one'],
    ['POOLKEEPER_SERVICE_BUS', 'hunter2', 'must be a Service Bus connection string'],
    ['POOLKEEPER_ADMIN_KEY', 'hunter2', 'at least 16'],
    ['POOLKEEPER_CLOUD', 'hunter2', 'one of public, usgovernment, china'],
    ['POOLKEEPER_ROUTES', '{hunter2', 'must be a JSON object'],
    ['POOLKEEPER_REJECTED_QUEUE', 'Requests', 'different queues'],
  ])('refuses a bad %s by name, without repeating it', (name, value, why) => {
    const read = () => readSettings({ ...STORAGE, [name]: value });
    expect(read).toThrow(name);
    expect(read).toThrow(why);
    expect(read).not.toThrow('hunter2');
  });

  it('never takes an unresolved Key Vault reference for the key', () => {
    const POOLKEEPER_ADMIN_KEY = '@Microsoft.KeyVault(VaultName=vault;SecretName=admin-key)';
    expect(readSettings({ ...STORAGE, POOLKEEPER_ADMIN_KEY }).adminKey).toBeUndefined();
  });

  it.each(['/home/ca.pem', '-----BEGIN CERTIFICATE----- AAAA -----END CERTIFICATE-----'])(
    'refuses %s as a certificate authority',
    (POOLKEEPER_CA_CERTIFICATES) =>
      expect(() => readSettings({ ...STORAGE, POOLKEEPER_CA_CERTIFICATES })).toThrow(
        'certificates in PEM form',
      ),
  );

  it('warns of a misspelt name', () => {
    expect(readSettings({ ...STORAGE, POOLKEEPER_ADMINKEY: 'x' }).warnings).toEqual([
      'The app setting POOLKEEPER_ADMINKEY is unknown and ignored. Did you mean POOLKEEPER_ADMIN_KEY?',
    ]);
  });
});
