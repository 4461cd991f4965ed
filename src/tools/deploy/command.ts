// `poolkeeper deploy`, from its flags to its last line.
import { existsSync } from 'node:fs';
import { chmod, writeFile } from 'node:fs/promises';
import { createInterface } from 'node:readline/promises';
import { setTimeout as wait } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { azureDeployments } from '../../azure/deployments.js';
import { MAX_CONFIG_BYTES } from '../../config/load.js';
import { systemClock } from '../../core/clock.js';
import { InputError, messageOf } from '../../core/errors.js';
import { printable } from '../../core/text.js';
import { requireConfig } from '../../signals/config.js';
import { type AccessFlags, type AzureAccess, azureAccess } from '../terminal/azure-access.js';
import { readInputBytes, readInputText } from '../terminal/input.js';
import { note, print, printJson } from '../terminal/output.js';
import { Remote } from '../terminal/remote.js';
import { fileQuery } from '../terminal/store-file.js';
import type { AskApp } from './app-view.js';
import { describePlan, warningsOf } from './describe.js';
import { partsOf } from './finder.js';
import { adminKeyFor, install, type Installation, requireNoLostEdits } from './install.js';
import { type Options, parseOptions, readOptions } from './options.js';
import { requireDisposable } from './own-group.js';
import { planDeployment } from './plan.js';
import { wrapped } from './template.js';

const MAX_ZIP_BYTES = 2 ** 28;
const MAX_PARAMETERS_BYTES = 2 ** 20;
const PARAMETERS_SCHEMA = 'https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#';

export interface DeployFlags extends AccessFlags {
  name: string;
  subscription?: string;
  resourceGroup?: string;
  location?: string;
  submitter?: string[];
  alertEmail?: string[];
  entraClientId?: string;
  privateNetworking?: boolean;
  watchdog?: boolean;
  serviceBus?: boolean;
  nodeVersion?: string;
  publishOnly?: boolean;
  parameters?: string;
  package?: string;
  watchdogPackage?: string;
  force?: boolean;
  rotateKey?: boolean;
  saveKey?: string;
  dryRun?: boolean;
  printParameters?: boolean;
  yes?: boolean;
  json?: boolean;
}

async function optionsOf(flags: DeployFlags): Promise<Options> {
  const {
    parameters: file,
    location,
    entraClientId,
    privateNetworking,
    watchdog,
    serviceBus,
    nodeVersion,
  } = flags;
  const fromFile = file ? readOptions(await readInputText(file, MAX_PARAMETERS_BYTES), file) : {};
  const fromFlags = {
    location,
    entraClientId,
    privateNetworking,
    watchdog,
    serviceBus,
    nodeVersion,
    resourceGroupName: flags.resourceGroup,
    submitterIds: flags.submitter,
    alertEmails: flags.alertEmail,
  };
  return { ...fromFile, ...parseOptions(fromFlags, 'A flag is wrong') };
}

/** The build puts the zips beside the folder that holds this code. */
async function readZip(named: string | undefined, built: string, flag: string): Promise<Uint8Array> {
  const path = named ?? fileURLToPath(new URL(`../${built}`, import.meta.url));
  if (!named && !existsSync(path))
    throw new InputError(`This build has no ${built}. Run "npm run package" and name the zip with ${flag}.`);
  const zip = await readInputBytes(path, MAX_ZIP_BYTES);
  if (zip.toString('latin1', 0, 2) === 'PK' && zip.includes('host.json')) return zip;
  throw new InputError(`${path} is not a Function App's zip. "npm run package" makes one.`);
}

function appNamedIn({ endpoints }: AzureAccess): AskApp | undefined {
  const { url, adminKey: key } = endpoints ?? {};
  return url === undefined ? undefined : async (path) => new Remote({ url, key }).get(path);
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY)
    throw new InputError('Nothing was deployed: there is no terminal to ask at. Add --yes to go ahead.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question('Go ahead? [y/N] ').catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new InputError('Nothing was deployed.');
}

async function saveKey(path: string, key: string): Promise<void> {
  try {
    // A file that is there already keeps its mode, so that is narrowed before the key goes in.
    await writeFile(path, '', { mode: 0o600, flag: 'a' });
    await chmod(path, 0o600);
    await writeFile(path, `${key}\n`);
  } catch (error) {
    throw new InputError(`Cannot write the key to ${path}: ${messageOf(error)}`);
  }
}

function keyAdvice({ siteId }: Installation): string {
  const { subscription, group, name } = partsOf(siteId);
  return (
    'To see the admin key, run deploy with --save-key, or:\n' +
    `  az functionapp config appsettings list --subscription ${subscription} -g "${group}" -n ${name} ` +
    `--query "[?name=='POOLKEEPER_ADMIN_KEY'].value" -o tsv`
  );
}

export async function deploy(file: string, flags: DeployFlags): Promise<void> {
  const configText = await readInputText(file, MAX_CONFIG_BYTES);
  const config = requireConfig(configText, file);
  const options = await optionsOf(flags);
  const access = await azureAccess(flags);
  const azure = azureDeployments(access.context);
  const { name, subscription, publishOnly } = flags;
  const plan = await planDeployment(
    { config, options, name, subscription, publishOnly, ask: appNamedIn(access) },
    azure,
  );
  const [parameters, warnings] = [plan.parameters, warningsOf(plan)];
  if (flags.printParameters) {
    const planned = parameters.newBatchAccounts.map(({ id }) => id);
    const own = { subscription: plan.subscription, group: parameters.resourceGroupName, planned };
    await requireDisposable(own, 'Give poolkeeper a group of its own, with --resource-group.', azure);
    const values = wrapped({ ...parameters, starterPoolsMade: '${STARTER_POOLS_MADE}' });
    for (const warning of warnings) note(`Warning: ${warning}`);
    return print(
      JSON.stringify({ $schema: PARAMETERS_SCHEMA, contentVersion: '1.0.0.0', parameters: values }, null, 2),
    );
  }
  const upload = { text: configText, query: fileQuery(file, 'file', flags.force) };
  if (!flags.force) await requireNoLostEdits(plan, upload, azure);
  if (flags.dryRun)
    return flags.json ? printJson({ ok: true, parameters, warnings }) : print(describePlan(plan, flags));

  const zip = await readZip(flags.package, 'poolkeeper.zip', '--package');
  const watchdogZip = parameters.watchdog
    ? await readZip(flags.watchdogPackage, 'poolkeeper-watchdog.zip', '--watchdog-package')
    : undefined;
  note(describePlan(plan, flags));
  if (!flags.yes) await confirm();
  const adminKey = await adminKeyFor(plan, azure, flags.rotateKey);
  if (flags.saveKey) await saveKey(flags.saveKey, adminKey);
  const payload = { zip, watchdogZip, config: upload, adminKey };
  const installation = await install(plan, payload, { azure, clock: systemClock, wait, progress: note });
  for (const warning of installation.warnings) note(printable(`Warning: ${warning}`));
  note(flags.saveKey ? `The admin key is in ${flags.saveKey}.` : keyAdvice(installation));
  if (!flags.json) return print(installation.url);
  return printJson({ ok: true, ...installation, warnings: [...plan.warnings, ...installation.warnings] });
}
