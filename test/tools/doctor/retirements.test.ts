import { expect, it } from 'vitest';
import { examine } from '../../../src/tools/doctor/index.js';
import { requireConfig } from '../../../src/signals/config.js';
import { ACCOUNT_ID, poolBody, startAccount } from '../../azure/account.js';
import { configText } from '../../support/rig.js';

it('warns six months ahead of the end of a VM size, and of an API version that a pool needs', async () => {
  const { wire, model } = await startAccount();
  model.addPool(poolBody('hpc', { vmSize: 'Standard_HC44rs' }));
  const text = configText({ accounts: { main: { id: ACCOUNT_ID } }, pools: { hpc: { scale: { max: 1 } } } });
  const warningsOn = async (day: string) =>
    (await examine(wire.context, requireConfig(text, 'config'), Date.parse(day)))
      .filter(({ message }) => /retire|support/.test(message))
      .map(({ status, message }) => `${status} ${message}`);
  expect(await warningsOn('2026-11-01')).toEqual([]);
  expect(await warningsOn('2026-12-01')).toEqual([
    expect.stringMatching(/^warning .*standard_hc44rs.*2027-05-31/),
  ]);
  model.seedCertificateReferences('hpc', ['ab12']);
  expect(await warningsOn('2026-11-15')).toEqual([
    expect.stringContaining('retired certificate store'),
    expect.stringMatching(/^warning .*2024-07-01.*2027-05-15/),
  ]);
  expect([...wire.gate.apiVersions.batch]).toEqual(['2025-06-01']);
});
