// Puts the resources that the readers found into one config.
import { isDeepStrictEqual } from 'node:util';
import { accountDefinition, applicationDefinition } from '../../../config/definition/account.js';
import { flattened } from '../../../config/definition/azure.js';
import { shapeOf } from '../../../config/definition/shape.js';
import { type Fields, isFields } from '../../../core/plain-data.js';
import { Blank, blankText, hasBlank, isUnset, stringOf } from './blank.js';
import { conform, fieldAt, omit } from './conform.js';
import { type Note, type Place, type Reading, type Report, reportTo, type Resource } from './model.js';
import { ENVELOPE, poolEntry, sizingEntry } from './pool-entry.js';
import { BATCH_ACCOUNT, type ParsedId, parseId, resourceId } from './resource-id.js';
import { isTargetType, targetEntry } from './targets.js';

const ACCOUNT = BATCH_ACCOUNT.toLowerCase();
const ACCOUNT_REPORTS = [
  'accountEndpoint',
  'nodeManagementEndpoint',
  'dedicatedCoreQuota',
  'dedicatedCoreQuotaPerVMFamily',
  'dedicatedCoreQuotaPerVMFamilyEnforced',
  'lowPriorityCoreQuota',
  'poolQuota',
  'activeJobAndJobScheduleQuota',
  'privateEndpointConnections',
];

/** Whether resources of this type have a place in a config. */
export function isImported(type: string): boolean {
  const folded = type.toLowerCase();
  const child = /^\/(pools|certificates|applications(\/versions)?)$|^$/;
  return (folded.startsWith(ACCOUNT) && child.test(folded.slice(ACCOUNT.length))) || isTargetType(folded);
}

interface Account {
  key: string;
  place: ParsedId;
  /** Where it was first met. */
  report: Report;
  definition?: Fields;
  applications: Map<string, Fields>;
}

function adviceOnId({ subscription, resourceGroup, type, names }: ParsedId): string {
  const flags = [
    ...(hasBlank(subscription) ? ['--subscription'] : []),
    ...(hasBlank(resourceGroup) ? ['--resource-group'] : []),
    ...(type.startsWith(ACCOUNT) && hasBlank(names[0]) ? ['--account-name'] : []),
  ];
  return flags.length ? `Fill it in, or pass ${flags.join(' and ')}.` : 'Fill it in.';
}

/** The flags stand in for what the files leave open about a Batch account, such as a variable with no value. */
function placed(id: ParsedId | undefined, given: Place): ParsedId | undefined {
  if (!id?.type.startsWith(ACCOUNT)) return id;
  const or = (part = '', flag?: string): string => (flag && hasBlank(part) ? flag : part);
  const [name, ...children] = id.names;
  return {
    type: id.type,
    subscription: or(id.subscription, given.subscription),
    resourceGroup: or(id.resourceGroup, given.resourceGroup),
    names: [or(name, given.account), ...children],
  };
}

/** `wanted`, or the first of `wanted-2`, `wanted-3` and so on that is free. */
function freeKey(wanted: string, taken: ReadonlyMap<string, unknown>): string {
  const base =
    wanted
      .replace(/[^\w-]+/g, '-')
      .replace(/^-+|-+$/g, '')
      .slice(0, 64) || 'unnamed';
  let key = base;
  for (let count = 2; taken.has(key.toLowerCase()); count++) key = `${base}-${count}`;
  return key;
}

function mayBeSame(one = '', other = ''): boolean {
  return hasBlank([one, other]) || one.toLowerCase() === other.toLowerCase();
}

function accountId({ place }: Account): string {
  return resourceId(place, BATCH_ACCOUNT, place.names);
}

class Assembly {
  // By key in lower case, since Azure's names match in any case.
  private readonly accounts = new Map<string, Account>();
  private readonly pools = new Map<string, [string, Fields]>();
  private readonly targets = new Map<string, [string, Fields]>();
  /** By account and glob. */
  private readonly autoPools = new Map<string, Fields>();
  private readonly seen = new Map<string, Resource>();

  constructor(
    private readonly notes: Note[],
    private readonly place: Place,
    private readonly sizingOnly: boolean,
  ) {}

  add(resource: Resource): void {
    const report = reportTo(this.notes, resource.file, resource.address);
    const id = placed(parseId(resource.id), this.place);
    if (!id) return report('id', 'is not a resource id, so the resource is left out.');
    const account = isTargetType(id.type) ? undefined : this.accountOf(id, report);
    if (this.isRepeat(resource, id, account, report)) return;
    if (!account) return this.addTarget(resource, id, report);
    if (this.sizingOnly && id.type !== `${ACCOUNT}/pools`) return;
    const body = omit(flattened(resource.body), ENVELOPE);
    const [, name = '', version = ''] = id.names;
    switch (id.type.slice(ACCOUNT.length)) {
      case '':
        return this.defineAccount(account, body, report);
      case '/pools':
        return this.addPool(account, name, resource, report);
      case '/applications':
        return this.addToApplication(account, name, conform(shapeOf(applicationDefinition), body, report));
      case '/applications/versions':
        report('', 'names no zip file. Fill in its path.');
        return this.addToApplication(account, name, {
          packages: { [version]: blankText('path of the zip') },
        });
      default:
        return this.reportCertificate(body, report);
    }
  }

  private isRepeat(resource: Resource, id: ParsedId, account: Account | undefined, report: Report): boolean {
    if (hasBlank(id.names) || resource.isAutoPool) return false;
    const identity = [account?.key ?? resource.id, id.type, ...id.names].join('/').toLowerCase();
    const first = this.seen.get(identity);
    if (!first) this.seen.set(identity, resource);
    else if (!isDeepStrictEqual(first.body, resource.body)) {
      report(
        '',
        `is left out: ${first.address} in ${first.file} is the same resource, and is the one imported.`,
      );
    }
    return first !== undefined;
  }

  /** Files that each know part of an account's id complete each other. */
  private accountOf(id: ParsedId, report: Report): Account {
    const [name = ''] = id.names;
    const known = [...this.accounts.values()].find(
      ({ place }) =>
        place.names[0]?.toLowerCase() === name.toLowerCase() &&
        mayBeSame(place.subscription, id.subscription) &&
        mayBeSame(place.resourceGroup, id.resourceGroup),
    );
    if (known) {
      for (const part of ['subscription', 'resourceGroup'] as const) {
        if (hasBlank(known.place[part])) known.place[part] = id[part];
      }
      return known;
    }
    const key = freeKey(hasBlank(name) ? 'main' : name, this.accounts);
    const account = { key, place: { ...id }, report, applications: new Map() };
    this.accounts.set(key.toLowerCase(), account);
    return account;
  }

  private defineAccount(account: Account, body: Fields, report: Report): void {
    // Most templates take the region from the resource group. The account has one already, so nobody is asked.
    const unsettled = fieldAt(body, 'location') instanceof Blank ? ['location'] : [];
    const given = omit(body, [...ACCOUNT_REPORTS, ...unsettled]);
    const definition = conform(shapeOf(accountDefinition), given, report);
    const { location, poolAllocationMode = 'BatchService' } = definition;
    // Terraform takes a region by its display name, `West Europe`.
    const region =
      typeof location === 'string' && !hasBlank(location) && location.replaceAll(' ', '').toLowerCase();
    account.definition = { ...definition, ...(region && { location: region }), poolAllocationMode };
  }

  private addPool(account: Account, name: string, resource: Resource, report: Report): void {
    const stem = resource.isAutoPool ? name.replace(/_\*$/, '') : name;
    if (hasBlank(name)) report('name', "cannot be resolved. Fill in the pool's id.");
    else if (!/^[\w-]{1,64}$/.test(stem)) report('name', 'is not a pool id that Batch allows. Correct it.');
    const label = [stem, resource.address.split('.').at(-1)].find((one) => !hasBlank(one)) ?? 'pool';
    const key = freeKey(this.pools.has(label.toLowerCase()) ? `${account.key}-${label}` : label, this.pools);
    const entryOf = this.sizingOnly || resource.isAutoPool ? sizingEntry : poolEntry;
    const entry = {
      ...(key !== name && { id: name }),
      account: account.key,
      ...entryOf(resource.body, report, resource.sizedElsewhere),
    };
    if (resource.isAutoPool && !hasBlank(name) && this.joinsAutoPool(`${account.key}/${name}`, entry, report))
      return;
    this.pools.set(key.toLowerCase(), [key, entry]);
  }

  /** Jobs with one prefix share an entry, and no job's size is put on the pools of another. */
  private joinsAutoPool(glob: string, entry: Fields, report: Report): boolean {
    const first = this.autoPools.get(glob.toLowerCase());
    if (!first) this.autoPools.set(glob.toLowerCase(), entry);
    else if (!isDeepStrictEqual(first.scale, entry.scale)) {
      delete first.scale;
      report(
        'poolInfo',
        'shares its prefix with a job of another size. The entry has no scale, so each pool keeps its own cap.',
      );
    }
    return first !== undefined;
  }

  private addToApplication(account: Account, name: string, more: Fields): void {
    const known = account.applications.get(name) ?? { allowUpdates: true };
    const packages = [known.packages, more.packages].filter(isFields).flatMap(Object.entries);
    account.applications.set(name, {
      ...known,
      ...more,
      ...(packages.length > 0 && { packages: Object.fromEntries(packages) }),
    });
  }

  private reportCertificate(body: Fields, report: Report): void {
    report('', 'is not carried over: Batch has retired its certificate store. Import it into Key Vault.');
    const format = stringOf(fieldAt(body, 'format')).toLowerCase();
    if (format === 'cer' && !isUnset(fieldAt(body, 'password')))
      report('password', 'goes only with the Pfx format.');
  }

  private addTarget(resource: Resource, id: ParsedId, report: Report): void {
    const name = id.names.at(-1) ?? '';
    const taken = hasBlank(name) || this.targets.has(name.toLowerCase());
    const key = freeKey(taken ? (hasBlank(id.names) ? 'target' : id.names.join('-')) : name, this.targets);
    if (hasBlank(resource.id)) report('id', `is not wholly known. ${adviceOnId(id)}`);
    const entry = targetEntry(resource, id.type, report);
    const { id: target, mode, scale } = entry;
    if (this.sizingOnly && !scale) return;
    this.targets.set(key.toLowerCase(), [key, this.sizingOnly ? { id: target, mode, scale } : entry]);
  }

  config(): Fields {
    const accounts = [...this.accounts.values()].map((account): [string, Fields] => {
      const { key, definition, applications, report } = account;
      const id = accountId(account);
      if (hasBlank(id))
        report('', `does not give the whole id of the account ${key}. ${adviceOnId(account.place)}`);
      return [
        key,
        {
          id,
          ...(definition && { definition }),
          ...(applications.size > 0 && { applications: Object.fromEntries(applications) }),
        },
      ];
    });
    const sections = { accounts, pools: [...this.pools.values()], targets: [...this.targets.values()] };
    const filled = Object.entries(sections).filter(([, entries]) => entries.length > 0);
    return {
      version: 1,
      ...Object.fromEntries(filled.map(([name, entries]) => [name, Object.fromEntries(entries)])),
    };
  }
}

export function assemble(
  resources: readonly Resource[],
  { notes, place }: Reading,
  sizingOnly: boolean,
): Fields {
  const assembly = new Assembly(notes, place, sizingOnly);
  for (const resource of resources) assembly.add(resource);
  return assembly.config();
}
