// What the files of one folder declare.
import { basename } from 'node:path';
import { at, entriesAt, isFields } from '../../../core/plain-data.js';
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

const isOverride = ({ path }: Source): boolean => /(^|_)override\.tf(\.json)?$/i.test(basename(path));

const mayRepeat = (address: string): boolean => /^(provider|terraform)\./.test(address);

const addressesIn = ({ content }: Source): string[] =>
  [...blocksIn(content)].map(([address]) => address).filter((address) => !mayRepeat(address));

/** @param others the rest of the folder. One that declares the same as a named file is of another module. */
export function declarationsOf(
  named: readonly Source[],
  notes: Note[],
  others: readonly Source[] = [],
): Declarations {
  const taken = new Set(named.flatMap(addressesIn));
  const fitting = others.filter((one) => isOverride(one) || !addressesIn(one).some((it) => taken.has(it)));
  const declared = new Map<string, Declared>();
  for (const source of [...named, ...fitting].toSorted(
    (one, other) => Number(isOverride(one)) - Number(isOverride(other)),
  )) {
    const beside = fitting.includes(source);
    for (const [address, body] of blocksIn(source.content)) {
      const first = declared.get(address);
      if (!first) declared.set(address, { file: source.path, body, beside });
      else if (isOverride(source)) {
        const merges = isFields(first.body) && isFields(body) && !address.startsWith('local.');
        first.body = merges ? { ...(first.body as object), ...body } : body;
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
