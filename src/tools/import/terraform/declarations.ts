// What the files of one folder declare.
import { basename } from 'node:path';
import { at, entriesAt, type Fields, isFields, sameData } from '../../../core/plain-data.js';
import { type Note, reportTo } from '../convert/model.js';
import { blocksOf } from './evaluate.js';

export interface Source {
  path: string;
  isJson: boolean;
  content: unknown;
}

export interface Declared {
  file: string;
  body: unknown;
  /** From a file that the user did not name: others may refer to it, but it is not imported. */
  beside?: boolean;
  /** The bodies that other such files give it, where they differ. */
  rivals: unknown[];
  /** The files that declare or override it and that the user did not name. */
  unnamedFiles: string[];
}

/** By address: `var.size`, `local.name`, `module.pool`, `azurerm_batch_pool.main`, `data.azurerm_subnet.main`. */
export type Declarations = ReadonlyMap<string, Declared>;

const SECTIONS = ['resource', 'variable', 'locals', 'module', 'data', 'provider', 'terraform', 'output'];

export function isTerraformJson(json: unknown): boolean {
  return SECTIONS.some((section) => at(json, section) !== undefined);
}

/** Blocks by their label. Terraform's JSON allows a list at every level. */
function labelled(value: unknown): [string, unknown][] {
  return blocksOf(value).flatMap((blocks) => entriesAt(blocks).filter(([label]) => label !== '//'));
}

function* blocksIn(content: unknown): Generator<[string, unknown]> {
  for (const [name, body] of labelled(at(content, 'locals'))) yield [`local.${name}`, body];
  for (const [section, prefix] of Object.entries({ variable: 'var', module: 'module', output: 'output' })) {
    for (const [name, body] of labelled(at(content, section))) yield [`${prefix}.${name}`, blocksOf(body)[0]];
  }
  for (const [name, bodies] of labelled(at(content, 'provider'))) {
    for (const body of blocksOf(bodies)) {
      const alias = at(body, 'alias');
      yield [`provider.${name}${typeof alias === 'string' ? `.${alias}` : ''}`, body];
    }
  }
  for (const settings of blocksOf(at(content, 'terraform'))) {
    for (const [name, body] of labelled(at(settings, 'required_providers')))
      yield [`terraform.${name}`, body];
  }
  for (const section of ['resource', 'data']) {
    for (const [type, blocks] of labelled(at(content, section))) {
      const prefix = section === 'data' ? `data.${type}` : type;
      for (const [name, body] of labelled(blocks)) yield [`${prefix}.${name}`, blocksOf(body)[0]];
    }
  }
}

export const isOverride = ({ path }: { path: string }): boolean =>
  /(^|_)override\.tf(\.json)?$/i.test(basename(path));

const mayRepeat = (address: string): boolean => /^(provider|terraform)\./.test(address);

const addressesIn = ({ content }: Source): string[] =>
  [...blocksIn(content)].map(([address]) => address).filter((address) => !mayRepeat(address));

/** Of the rest of a folder, the files that declare the same as a named file, and so are of another module. */
export function otherVersions(named: readonly Source[], others: readonly Source[]): Source[] {
  const taken = new Set(named.filter((one) => !isOverride(one)).flatMap(addressesIn));
  return others.filter((one) => !isOverride(one) && addressesIn(one).some((it) => taken.has(it)));
}

/** A block replaces all of its type, be they written out or `dynamic`. Only `lifecycle` is merged. */
function overridden(address: string, body: unknown, override: unknown): unknown {
  if (!isFields(body) || !isFields(override) || address.startsWith('local.')) return override;
  const replaced = new Set([...Object.keys(override), ...labelled(override.dynamic).map(([name]) => name)]);
  const kept = (entries: [string, unknown][]): Fields =>
    Object.fromEntries(entries.filter(([name]) => !replaced.has(name)));
  const dynamic = { ...kept(labelled(body.dynamic)), ...Object.fromEntries(labelled(override.dynamic)) };
  const lifecycle = [...labelled(body.lifecycle), ...labelled(override.lifecycle)];
  return {
    ...kept(Object.entries(body)),
    ...override,
    ...(Object.keys(dynamic).length > 0 && { dynamic }),
    ...(lifecycle.length > 0 && { lifecycle: Object.fromEntries(lifecycle) }),
  };
}

/** As Terraform reads them: overrides last, by name. */
function inOrder(sources: readonly Source[]): Source[] {
  const overrides = sources.filter(isOverride);
  overrides.sort((one, other) => (basename(one.path) < basename(other.path) ? -1 : 1));
  return [...sources.filter((one) => !isOverride(one)), ...overrides];
}

/** @param others the rest of the module */
export function declarationsOf(
  named: readonly Source[],
  notes: Note[],
  others: readonly Source[] = [],
): Declarations {
  const declared = new Map<string, Declared>();
  for (const source of inOrder([...named, ...others])) {
    const beside = others.includes(source);
    for (const [address, body] of blocksIn(source.content)) {
      const first = declared.get(address);
      const unnamedFiles = beside ? [source.path] : [];
      if (!first) declared.set(address, { file: source.path, body, beside, rivals: [], unnamedFiles });
      else if (isOverride(source)) {
        first.body = overridden(address, first.body, body);
        first.rivals = first.rivals.map((rival) => overridden(address, rival, body));
        first.beside &&= beside;
        first.unnamedFiles.push(...unnamedFiles);
      } else if (first.beside && !sameData(first.body, body)) {
        first.rivals.push(body);
        first.unnamedFiles.push(...unnamedFiles);
      } else if (!beside && !mayRepeat(address))
        reportTo(notes, source.path)(address, 'is declared again, and only the first is read.');
    }
  }
  return declared;
}

/** The folder that a `module` block names, from the folder of the block. Undefined for a registry or a URL. */
export function localSource(body: unknown): string | undefined {
  const source = at(body, 'source');
  return typeof source === 'string' && /^\.\.?([/\\]|$)/.test(source)
    ? source.replaceAll('\\', '/')
    : undefined;
}
