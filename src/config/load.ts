import { type Diagnostic, hasErrors, renderDiagnostic } from '../core/diagnostic.js';
import { InputError } from '../core/errors.js';
import { redact } from '../core/redact.js';
import { type Fields, isFields } from '../core/plain-data.js';
import { ambiguousWindows } from './ambiguous-windows.js';
import type { Typed } from './as-typed.js';
import { namingBlanks } from './blanks.js';
import type { Config } from './config.js';
import { expandsTooFar, holdsWhateverPoolsAdd, placedInDefaults } from './defaults-findings.js';
import { withDefaultsApplied } from './defaults.js';
import { type Finding, Findings, MAX_FINDINGS } from './findings.js';
import { inputJsonSchema, type JsonSchema } from './json-schema.js';
import { MAX_CONFIG_BYTES, MAX_POOLS, REFUSALS, wholeFileError } from './limits.js';
import { locate, positionFinder, type Source } from './locate.js';
import { parseSource } from './parse.js';
import type { SourceSettings } from './watched.js';
import { resolveConfig } from './resolve.js';
import { findingsOf, pathText, safeParse } from './schema-findings.js';
import { CONFIG_VERSION, type ConfigSchema, configSchema } from './schema.js';
import { writtenSecretWarnings } from './written-secrets.js';

export { MAX_CONFIG_BYTES };

const NOT_A_CONFIG = wholeFileError(
  'not-a-config',
  'a config begins with `version: 1`, then `accounts` and `pools`',
);

export type LoadedConfig =
  | {
      ok: true;
      config: Config;
      /** The file as plain data, with its defaults in each pool. */ document: Fields;
      diagnostics: Diagnostic[];
    }
  | { ok: false; diagnostics: Diagnostic[] };

function refused(diagnostic: Diagnostic): LoadedConfig {
  return { ok: false, diagnostics: [{ ...diagnostic }] };
}

/** YAML reads `demand:` with nothing after it as null, where people mean an empty section. */
function parseWithEmptySections(
  schema: ConfigSchema,
  value: Record<string, unknown>,
): ReturnType<ConfigSchema['safeParse']> {
  const parsed = safeParse(schema, value);
  let filled = false;
  for (const issue of parsed.error?.issues ?? []) {
    if (issue.code !== 'invalid_type' || !['object', 'map'].includes(issue.expected)) continue;
    const parent = issue.path
      .slice(0, -1)
      .reduce<unknown>((part, step) => (isFields(part) ? part[String(step)] : undefined), value);
    const key = String(issue.path.at(-1));
    if (isFields(parent) && parent[key] === null) [parent[key], filled] = [{}, true];
  }
  return filled ? parseWithEmptySections(schema, value) : parsed;
}

const COMMENT_ENDS =
  'A // comment ends with its line in this file. If one was wrapped, begin each of its lines with //.';

/** In the order of the file. */
function diagnosticsOf(findings: readonly Finding[], source: Source, typed: Typed): Diagnostic[] {
  const doubts = [...typed.doubts.values()].slice(0, MAX_FINDINGS);
  if (findings.length + doubts.length === 0) return [];
  const positionOf = positionFinder(source.text);
  const placed = ({ severity, code, path, message, suggestion }: Finding, offset: number): Diagnostic => ({
    severity,
    code,
    message: redact([pathText(path), message].filter(Boolean).join(': ')),
    ...positionOf(offset),
    ...(suggestion && { suggestion }),
  });
  const isRetyped = (offset: number): boolean =>
    [...typed.yamlValues.keys()].some(({ range }) => range && range[0] <= offset && offset < range[1]);
  const found = findings.flatMap((finding) => {
    const offset = locate(source, finding);
    // An ambiguous value has its own error. Any other finding about it would rest on a guess at its meaning.
    if (doubts.some(({ span }) => span[0] <= offset && offset < span[1])) return [];
    const isUnfolded = finding.within && finding.severity === 'error' && isRetyped(offset);
    const suggestion = [finding.suggestion, isUnfolded && COMMENT_ENDS].filter(Boolean).join(' ');
    return placed({ ...finding, suggestion }, offset);
  });
  return doubts
    .map(({ span, ...doubt }) => placed({ severity: 'error', code: 'ambiguous-number', ...doubt }, span[0]))
    .concat(found)
    .slice(0, MAX_FINDINGS)
    .sort((a, b) => a.line - b.line || a.column - b.column);
}

function findingsInDefaults(schema: ConfigSchema, { defaults }: Fields): Finding[] {
  if (defaults === undefined) return [];
  const alone = { version: CONFIG_VERSION, defaults };
  const issues = parseWithEmptySections(schema, alone).error?.issues ?? [];
  return findingsOf(issues.filter((issue) => holdsWhateverPoolsAdd(alone, issue)).slice(0, MAX_FINDINGS));
}

function load(schema: ConfigSchema, text: string, findings: Findings, isStored = false): LoadedConfig {
  if (Buffer.byteLength(text) > MAX_CONFIG_BYTES) return refused(REFUSALS.bytes);
  const parsed = parseSource(text, schema);
  if ('problems' in parsed) return { ok: false, diagnostics: parsed.problems };
  const { source, value } = parsed;
  if (!isFields(value)) return refused(NOT_A_CONFIG);
  if (isFields(value.pools) && Object.keys(value.pools).length > MAX_POOLS) return refused(REFUSALS.pools);
  if (expandsTooFar(value)) return refused(REFUSALS.values);

  for (const finding of findingsInDefaults(schema, value)) findings.add(finding);
  const document = withDefaultsApplied(value);
  const { data, error } = parseWithEmptySections(schema, document);
  for (const finding of findingsOf(error?.issues.slice(0, MAX_FINDINGS) ?? [])) findings.add(finding);
  for (const finding of isStored ? [] : ambiguousWindows(document)) findings.add(finding);
  const config = data && resolveConfig(data, findings);
  for (const warning of config && findings.takesWarnings ? writtenSecretWarnings(value) : [])
    findings.add({ severity: 'warning', code: 'literal-secret', ...warning });
  const diagnostics = diagnosticsOf(
    placedInDefaults(namingBlanks(findings.list(), document), value),
    source,
    parsed,
  );
  return config && !hasErrors(diagnostics)
    ? { ok: true, config, document, diagnostics }
    : { ok: false, diagnostics };
}

export class ConfigError extends InputError {
  constructor(
    readonly file: string,
    readonly diagnostics: Diagnostic[],
  ) {
    const errors = diagnostics.filter((diagnostic) => diagnostic.severity === 'error');
    // No excerpt: a line of a config may hold a secret that should have been a reference.
    super(errors.map((diagnostic) => renderDiagnostic(diagnostic, file)).join('\n'));
  }
}

export interface ConfigReader {
  /** Reads a config, YAML or JSON, and reports everything that is wrong with it. Never throws. */
  loadConfig: (text: string) => LoadedConfig;
  /** For callers that cannot go on without a config. It spends no time on warnings. `file` names it in the error. */
  requireConfig: (text: string, file: string) => Config;
  /** As `requireConfig`, but it also takes what only an earlier release would have stored. */
  requireStored: (text: string, revision: number) => Config;
  loadsAsStored: (text: string) => boolean;
  configJsonSchema: () => JsonSchema;
}

/** The sources of demand are in a later layer, so they are passed in: see src/signals/config.ts. */
export function configReader(sources: readonly SourceSettings[]): ConfigReader {
  const schema = configSchema(sources);
  const required = (text: string, file: string, isStored: boolean): Config => {
    const loaded = load(schema, text, new Findings('errors'), isStored);
    if (!loaded.ok) throw new ConfigError(file, loaded.diagnostics);
    return loaded.config;
  };
  return {
    loadConfig: (text) => load(schema, text, new Findings('all')),
    requireConfig: (text, file) => required(text, file, false),
    requireStored: (text, revision) => required(text, `stored config ${revision}`, true),
    loadsAsStored: (text) => load(schema, text, new Findings('errors'), true).ok,
    configJsonSchema: () => ({ title: 'poolkeeper config', ...inputJsonSchema(schema) }),
  };
}
