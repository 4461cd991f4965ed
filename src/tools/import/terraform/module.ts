// One instance of a module: its variables, locals, resources and the modules that it calls.
import { posix, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { CLOUDS } from '../../../azure/cloud.js';
import { at, entriesAt, type Fields, isFields } from '../../../core/plain-data.js';
import { Blank, blankIn, isData, stringOf } from '../convert/blank.js';
import { asNumber } from '../convert/conversions.js';
import {
  INSTANCE_WORK,
  type Place,
  type Reading,
  reportTo,
  type Resource,
  switchedOff,
} from '../convert/model.js';
import { attempt, sequence } from '../convert/operations.js';
import { attributeOf } from './attributes.js';
import { type Declarations, type Declared, localSource, type Source } from './declarations.js';
import { blocksOf, evaluateBody, membersOf, type Scope, withNames } from './evaluate.js';
import { fileFunctions } from './files.js';
import { Namespace } from './namespace.js';
import { withProviderDefaults } from './pool-table.js';
import { fromTerraform, isTranslated } from './resources.js';
import { variableValue } from './variables.js';
import { hasOldProvider, workspaceOf } from './working-folder.js';

const META = ['count', 'for_each', 'depends_on', 'lifecycle', 'provider', 'provisioner', 'connection'];
const NOT_RESOURCES = ['var', 'local', 'data', 'provider', 'output', 'terraform'];

/** The provider's settings that choose a cloud, each with the shell's variables that stand in for it. */
const CLOUD_SETTINGS = {
  environment: ['ARM_ENVIRONMENT'],
  metadata_host: ['ARM_METADATA_HOSTNAME', 'ARM_METADATA_HOST'],
};
type CloudSetting = keyof typeof CLOUD_SETTINGS;

/** What all the modules under one root share. */
interface Tree {
  root: string;
  /** By absolute path. */
  folders: ReadonlyMap<string, Declarations>;
  reading: Reading;
  /** Gathers the files that had a say although the user did not name them. */
  used: Set<string>;
}

/** How a module came to be read. */
interface Call {
  /** From the root. */
  folder: string;
  /** Such as `module.pools["a"].`, to go before the addresses inside. */
  prefix: string;
  /** The folders of the modules that led here. */
  callers: readonly string[];
  input(name: string): unknown;
  /** Where a provider that this module does not configure points. */
  placeOf(provider: string): Place;
  cloudSetting(provider: string, name: CloudSetting): unknown;
}

/** One round of a block's `count` or `for_each`, or the block itself. */
interface Round {
  address: string;
  key?: string | number;
  scope: Scope;
}

/** HCL's bare references arrive as `${azurerm.west}`. */
const bare = (value: unknown): string => stringOf(value).replace(/^\$\{(.*)\}$/, '$1');

const disputed = (address: string): Blank =>
  Blank.unknown(address, 'differs between the files beside this one; name the one that counts');

function providerOf(address: string, body: unknown): string {
  return bare(at(body, 'provider') ?? (/^(data\.)?azapi_/.test(address) ? 'azapi' : 'azurerm'));
}

/** Whether `ignore_changes` leaves the size of a pool to something other than this code. */
function ignoresSize(body: unknown): boolean {
  return blocksOf(at(body, 'lifecycle'))
    .flatMap((lifecycle) => blocksOf(at(lifecycle, 'ignore_changes')))
    .some((path) =>
      /^(all|\*|fixed_scale\W*0?\W*(target_\w+\W*)?|body(\.properties(\.scaleSettings.*)?)?)$/.test(
        bare(path),
      ),
    );
}

export class Module {
  private readonly declared: Declarations;
  private readonly known = new Map<string, unknown>();
  private readonly scope: Scope;

  private constructor(
    private readonly tree: Tree,
    private readonly call: Call,
  ) {
    const { root, folders, reading } = tree;
    this.declared = folders.get(resolve(root, call.folder)) ?? new Map();
    this.scope = {
      budget: reading.budget,
      name: (name) => this.named(name),
      files: fileFunctions(root, reading.disk, reading.budget),
    };
  }

  /** @param values `.tfvars` files, of which the last wins */
  static root(tree: Tree, values: readonly Source[]): Module {
    const module: Module = new Module(tree, {
      folder: '.',
      prefix: '',
      callers: [],
      placeOf: () => tree.reading.place,
      cloudSetting: (_, name) =>
        CLOUD_SETTINGS[name].map((one) => tree.reading.disk.fromShell?.(one)).find(Boolean),
      input(name) {
        const source = values.findLast(({ content }) => at(content, name) !== undefined);
        const value = at(source?.content, name);
        return source?.isJson ? value : evaluateBody(value, module.scope);
      },
    });
    return module;
  }

  resources(): Resource[] {
    return [...this.declared].flatMap(([own, { file, body, beside }]) => {
      const [type = ''] = own.split('.');
      if (beside || NOT_RESOURCES.includes(type)) return [];
      const address = this.call.prefix + own;
      if (type === 'module') return this.resourcesOfCall(own, file);
      if (!isTranslated(type)) return [{ file, address, id: '', body: {} }];
      const reading = { ...this.tree.reading, place: this.placeOf(providerOf(own, body)) };
      return this.roundsToImport(own, file).flatMap((round) => {
        const written = this.valuesOf(body, round);
        const values =
          type === 'azurerm_batch_pool' ? withProviderDefaults(written, this.hasOldProvider()) : written;
        const made = fromTerraform(
          { file, type, address: this.call.prefix + round.address, values },
          reading,
        );
        return made.map((resource) => ({ ...resource, sizedElsewhere: ignoresSize(body) }));
      });
    });
  }

  private use(declared: Declared | undefined): unknown {
    for (const file of declared?.unnamedFiles ?? []) this.tree.used.add(file);
    return declared?.body;
  }

  private bodyOf(address: string): unknown {
    return this.use(this.declared.get(address));
  }

  /** What `read` makes of a block, or a blank where the files that declare it do not agree on that. */
  private agreed(address: string, read: (body: unknown) => unknown): unknown {
    const values = [this.bodyOf(address), ...(this.declared.get(address)?.rivals ?? [])].map(read);
    if (values.slice(1).every((value) => isDeepStrictEqual(value, values[0]))) return values[0];
    return values.map(blankIn).some((blank) => blank?.kind === 'secret')
      ? Blank.secret(address)
      : disputed(address);
  }

  private resourcesOfCall(address: string, file: string): Resource[] {
    const folder = this.folderOf(address);
    if (typeof folder === 'string')
      return this.roundsToImport(address, file).flatMap((round) =>
        this.child(address, folder, round).resources(),
      );
    const message = `${folder.why}. If it holds pools, import the output of \`terraform show -json\`.`;
    reportTo(this.tree.reading.notes, file)(this.call.prefix + address, message);
    return [];
  }

  private folderOf(address: string): string | { why: string } {
    const source = localSource(this.bodyOf(address));
    if (source === undefined) return { why: 'is not followed, as its source is not a local folder' };
    const { root, folders } = this.tree;
    const folder = posix.join(this.call.folder, source);
    const path = resolve(root, folder);
    if (!folders.has(path)) return { why: 'is not followed, as its folder has no Terraform files' };
    const callers = [...this.call.callers, this.call.folder];
    return callers.some((one) => resolve(root, one) === path) ? { why: 'calls itself' } : folder;
  }

  private child(address: string, folder: string, round: Round): Module {
    const body = this.bodyOf(address);
    const key = `the module at ${round.address}`;
    const given = (provider: string): unknown =>
      entriesAt(body, 'providers').find(([name]) => bare(name) === provider)?.[1];
    if (!this.known.has(key)) {
      this.tree.reading.budget.spend(INSTANCE_WORK);
      const call: Call = {
        folder,
        prefix: `${this.call.prefix}${round.address}.`,
        callers: [...this.call.callers, this.call.folder],
        input: (name) => evaluateBody(at(body, name), round.scope),
        placeOf: (provider) => this.placeOf(bare(given(provider) ?? provider)),
        cloudSetting: (provider, name) => this.cloudSetting(bare(given(provider) ?? provider), name),
      };
      this.known.set(key, new Module(this.tree, call));
    }
    return this.known.get(key) as Module;
  }

  private outputs(): Namespace {
    const names = [...this.declared.keys()].flatMap((address) => /^output\.(.*)/.exec(address)?.[1] ?? []);
    return new Namespace((name) => {
      const [body, what] = [this.bodyOf(`output.${name}`), this.call.prefix + name];
      if (body === undefined) return Blank.failed(what, 'is not an output of the module');
      if (stringOf(at(body, 'sensitive')) === 'true') return Blank.secret(what);
      return this.once(`output.${name}`, () => evaluateBody(at(body, 'value'), this.scope) ?? null);
    }, names);
  }

  /** A block whose rounds cannot be counted is imported once. */
  private roundsToImport(address: string, file: string): Round[] {
    const { notes } = this.tree.reading;
    const rounds = this.rounds(address);
    const name = this.repeatedBy(address);
    const field = `${this.call.prefix}${address}.${name}`;
    if (!(rounds instanceof Blank)) {
      if (!rounds.length) notes.push(switchedOff(file, field, name === 'count' ? 'is 0' : 'is empty'));
      return rounds;
    }
    reportTo(notes, file)(field, `cannot be resolved: ${rounds.reason}. It is imported once.`);
    return [this.anyRound(address, rounds)];
  }

  private repeatedBy(address: string): string {
    return at(this.bodyOf(address), 'count') === undefined ? 'for_each' : 'count';
  }

  /** What holds for every round of a block whose rounds cannot be counted. */
  private anyRound(address: string, { item }: Blank): Round {
    const unknown = (what: string): Blank =>
      Blank.unknown(what, `needs the resource's ${this.repeatedBy(address)}`);
    const each = item ? { key: unknown('each.key'), value: item } : unknown('each');
    return { address, scope: withNames(this.scope, { count: unknown('count.index'), each }) };
  }

  private rounds(address: string): Round[] | Blank {
    const body = this.bodyOf(address);
    const round = (key: string | number, names: Fields): Round => ({
      address: `${address}[${JSON.stringify(key)}]`,
      key,
      scope: withNames(this.scope, names),
    });
    return this.once(address, () => {
      const [count, each] = ['count', 'for_each'].map((name) => evaluateBody(at(body, name), this.scope));
      const blank = [count, each].find((value) => value instanceof Blank);
      if (blank) return blank;
      if (count !== undefined)
        return sequence(0, asNumber(count)).map((index) => round(index, { count: { index } }));
      if (each === undefined) return [{ address, scope: this.scope }];
      return membersOf(each).map(([index, value]) => {
        const key = Array.isArray(each) ? value : index;
        return round(stringOf(key), { each: { key, value } });
      });
    });
  }

  private valuesOf(body: unknown, round: Round): Fields {
    this.tree.reading.budget.spend(INSTANCE_WORK);
    const own = Object.fromEntries(entriesAt(body).filter(([name]) => !META.includes(name)));
    const values = evaluateBody(own, round.scope);
    return isData(values) ? values : {};
  }

  private hasOldProvider(): boolean {
    const { root, folders, reading } = this.tree;
    const modules = [...this.call.callers, this.call.folder].flatMap(
      (one) => folders.get(resolve(root, one)) ?? [],
    );
    const isOld =
      this.once('the age of the provider', () => hasOldProvider(root, modules, reading.disk)) === true;
    for (const declared of isOld ? modules : []) this.use(declared.get('terraform.azurerm'));
    return isOld;
  }

  /** Terraform takes `default` unasked, which may not be what was deployed, so the user hears of it. */
  private workspace(): unknown {
    const { root, folders, reading } = this.tree;
    const [first] = folders.get(root)?.values() ?? [];
    const name = workspaceOf(root, reading.disk);
    reportTo(reading.notes, first?.file ?? root)(
      'terraform.workspace',
      `is taken as ${name}. Set TF_WORKSPACE for another.`,
    );
    return name;
  }

  private setting(provider: string, name: string): unknown {
    return this.once(`provider.${provider}.${name}`, () =>
      this.agreed(`provider.${provider}`, (body) => evaluateBody(at(body, name), this.scope)),
    );
  }

  private cloudSetting(provider: string, name: CloudSetting): unknown {
    return this.setting(provider, name) ?? this.call.cloudSetting(provider, name);
  }

  private inPublicCloud(provider: string): boolean {
    const says = (name: CloudSetting): string =>
      stringOf(this.cloudSetting(provider, name) ?? '').toLowerCase();
    return (
      ['', 'public'].includes(says('environment')) &&
      ['', new URL(CLOUDS.public.armUrl).host].includes(says('metadata_host'))
    );
  }

  private placeOf(provider: string): Place {
    const subscription = this.setting(provider, 'subscription_id');
    return {
      ...this.call.placeOf(provider),
      ...(typeof subscription === 'string' && subscription && { subscription }),
    };
  }

  private once<Value>(address: string, work: () => Value): Value | Blank {
    if (!this.known.has(address)) {
      this.known.set(address, Blank.unknown(address, 'depends on itself'));
      this.known.set(address, attempt(address, work));
    }
    return this.known.get(address) as Value | Blank;
  }

  private named(name: string): unknown {
    const within = (member: (address: string, key: string) => unknown): Namespace =>
      new Namespace((key) => member(`${name}.${key}`, key));
    switch (name) {
      case 'var':
        return within((address, key) =>
          this.once(address, () =>
            this.agreed(address, (body) => variableValue(key, body, this.call.input(key), this.scope)),
          ),
        );
      case 'local':
        return within((address) =>
          this.declared.has(address)
            ? this.once(address, () => this.agreed(address, (body) => evaluateBody(body, this.scope)))
            : Blank.unknown(address, 'is not declared in these files'),
        );
      case 'terraform':
        return within((address, key) =>
          ['workspace', 'env'].includes(key)
            ? this.once('the workspace', () => this.workspace())
            : Blank.unknown(address, 'is known only to Terraform'),
        );
      case 'path':
        return { module: this.call.folder, root: '.', cwd: this.tree.root };
      case 'data':
        return within((type) => new Namespace((key) => this.reference(`${type}.${key}`)));
      default:
        return within((address) => this.reference(address));
    }
  }

  /** A resource or module as another sees it: one, a list for `count`, or a map for `for_each`. */
  private reference(address: string): unknown {
    const body = this.bodyOf(address);
    if (this.declared.get(address)?.rivals.length) return disputed(address);
    const folder = address.startsWith('module.') ? this.folderOf(address) : undefined;
    if (!isFields(body) || typeof folder === 'object')
      return Blank.unknown(address, 'is not known from these files');
    const rounds = this.rounds(address);
    const view = (round: Round): Namespace =>
      folder === undefined ? this.attributes(address, round) : this.child(address, folder, round).outputs();
    return this.once(`the view of ${address}`, () => {
      if (rounds instanceof Blank) return rounds.derived.holding(view(this.anyRound(address, rounds)));
      if (body.for_each !== undefined)
        return Object.fromEntries(rounds.map((round) => [round.key, view(round)]));
      return body.count === undefined ? rounds.map(view)[0] : rounds.map(view);
    });
  }

  /** Each argument is worked out alone, so two resources may each use a part of the other. */
  private attributes(address: string, round: Round): Namespace {
    const body = this.bodyOf(address);
    const argument = (name: string): unknown =>
      this.once(`${round.address}.${name}`, () =>
        at(evaluateBody({ [name]: at(body, name), dynamic: dynamicNamed(body, name) }, round.scope), name),
      );
    const provider = providerOf(address, body);
    return new Namespace((name) => {
      const where = { place: this.placeOf(provider), inPublicCloud: this.inPublicCloud(provider) };
      return attributeOf({ address, argument, ...where, scope: round.scope }, name);
    });
  }
}

function dynamicNamed(body: unknown, name: string): unknown[] {
  const blocks = blocksOf(at(body, 'dynamic')).flatMap((one) => blocksOf(at(one, name)));
  return blocks.length ? [{ [name]: blocks }] : [];
}
