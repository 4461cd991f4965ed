import { z } from 'zod';
import { DAY } from '../core/clock.js';
import { ABILITIES, kindOfId, KINDS, whyCannot } from '../core/ports/target-kinds.js';
import { TARGET_KINDS, type TargetKind } from '../core/ports/targets.js';
import { certificateFields, certificateKey } from './certificates.js';
import { oneOf, record } from './definition/fields.js';
import { secretReference } from './definition/secret.js';
import { duration, named } from './fields.js';
import type { SourceSettings } from './watched.js';
import { type ScaleSettings, scaleSettings } from './scale.js';

export const MAX_TARGETS = 300;

function idOf(type: string): z.ZodString {
  const pattern = new RegExp(
    `^/subscriptions/[\\w-]+/resourceGroups/[^/?#\\s]+/providers/${type}/[\\w-]+$`,
    'i',
  );
  return z
    .string()
    .regex(
      pattern,
      `write the whole id: /subscriptions/<id>/resourceGroups/<group>/providers/${type}/<name>`,
    );
}

const identities = z.array(idOf('Microsoft.ManagedIdentity/userAssignedIdentities')).max(100);
const labelName = z.string().min(1).max(512);
const label = z
  .union([z.string().max(1024), z.number(), z.boolean()], { error: 'give text, a number, true or false' })
  .transform(String);
const extensionName = z
  .string()
  .regex(/^[\w.-]{1,128}$/, 'use letters, digits, ".", "-" and "_"')
  .describe("The extension's name.");
const protectedSettings = secretReference
  .optional()
  .describe('A Key Vault secret that holds them as a JSON object. Leave it out only where there are none.');

const extension = z.strictObject({
  name: extensionName,
  properties: z
    .strictObject({
      publisher: z.string().min(1).describe("The handler's publisher."),
      type: z.string().min(1).describe("The handler's type."),
      typeHandlerVersion: z.string().min(1).describe("The handler's version."),
      autoUpgradeMinorVersion: z
        .boolean()
        .optional()
        .describe('Take the newest minor version at deployment.'),
      enableAutomaticUpgrade: z.boolean().optional().describe('Let Azure upgrade the handler.'),
      provisionAfterExtensions: z.array(z.string()).optional().describe('Extensions that go first.'),
      setupOrder: z
        .array(oneOf('BeforeSFRuntime'))
        .optional()
        .describe('Run it before Service Fabric starts.'),
      settings: record(z.string(), z.unknown()).optional().describe('Its public settings.'),
      protectedSettings,
      forceUpdateTag: z.string().optional().describe('Change it to run the extension again.'),
    })
    .describe("In Resource Manager's shape."),
});

const certificate = z.strictObject({
  ...certificateFields,
  vaultId: idOf('Microsoft.KeyVault/vaults')
    .optional()
    .describe("The vault's id. Needed only while the node type has no secret from that vault."),
  store: z.string().min(1).optional().describe('The certificate store. Default: where it is now, or `My`.'),
  overlap: duration({ max: 366 * DAY })
    .prefault('24h')
    .describe('How long the previous version stays.'),
});

const scaleFrom = (sources: readonly SourceSettings[]): z.ZodOptional<z.ZodType<ScaleSettings>> =>
  scaleSettings(sources)
    .optional()
    .describe('As for a pool, without what only Batch has. Left out, the size is left alone.');

const fields = z.strictObject({
  id: z
    .string()
    .refine((id) => kindOfId(id) !== undefined, {
      error: `write the whole id, /subscriptions/<id>/resourceGroups/<group>/providers/..., of one of ${TARGET_KINDS.map((kind) => KINDS[kind].type).join(', ')}`,
    })
    .describe("The resource's id, which tells its kind."),
  mode: oneOf('enforce', 'observe')
    .prefault('enforce')
    .describe('`observe` decides and records, and writes nothing to Azure.'),
  accept: z
    .array(oneOf('evaluate', 'reserve', 'cancel'))
    .prefault(['evaluate', 'reserve'])
    .describe("Message types taken. A message's `pool` is the target's name."),
  scale: scaleFrom([]),
  slotsPerNode: z
    .int()
    .min(1)
    .default(1)
    .describe('Slots on one node, for queues, signals and reservations.'),
  scaleIn: z
    .strictObject({
      step: z
        .int()
        .min(1)
        .optional()
        .describe('Most nodes given up at once. Default: 1 for a node type, else any.'),
      coolDown: duration({ max: 7 * DAY })
        .prefault('5m')
        .describe('How long nodes must be spare before each step.'),
    })
    .prefault({})
    .describe('How fast it shrinks.'),
  tags: named(labelName, label.nullable())
    .optional()
    .describe('Tags to keep; `null` removes one. Others are left alone.'),
  fixedSettings: named(labelName, label)
    .optional()
    .describe('What its fixed settings should be. Default: as first seen.'),
  certificates: z
    .array(certificate)
    .max(20)
    .optional()
    .describe('Node type: certificates to keep current in `vmSecrets`.'),
  vmExtensions: z.array(extension).max(50).optional().describe('Node type: extensions to roll out.'),
  otherExtensions: z
    .array(z.strictObject({ name: extensionName, protectedSettings }))
    .max(50)
    .optional()
    .describe(
      'Node type: its other extensions, which are left as they are. Azure hides their protected settings.',
    ),
  capacities: named(labelName, label).optional().describe('Node type: all of its capacities.'),
  placementProperties: named(labelName, label)
    .optional()
    .describe('Node type: all of its placement properties.'),
  workloadIdentities: identities
    .optional()
    .describe('Supercomputer: the ids of all its workload identities.'),
  identity: z
    .strictObject({
      systemAssigned: z.boolean().default(false).describe('It has an identity of its own.'),
      userAssigned: identities.default([]).describe('The ids of all its other identities.'),
    })
    .optional()
    .describe('Cluster manager: its identities.'),
});

export type TargetEntry = z.output<typeof fields> & { kind: TargetKind };
export type DeclaredExtension = z.output<typeof extension>;
export type DeclaredCertificate = z.output<typeof certificate>;

type Problem = [path: PropertyKey[], message: string];

const USUAL = scaleSettings([]).parse({ max: 1, demand: {} });

function scaleProblems(scale: ScaleSettings, { noun }: { noun: string }): Problem[] {
  const noTasks = `a ${noun} has no tasks that poolkeeper can see; use \`scaleIn\` to keep nodes for longer`;
  const checks: [boolean, string[], string][] = [
    [scale.max < 1, ['max'], `Azure allows a ${noun} no maximum below 1`],
    [scale.spot !== undefined, ['spot'], `a ${noun} has one kind of node, chosen when it was created`],
    [scale.forecast, ['forecast'], "a forecast learns from a Batch pool's tasks; use `schedules`"],
    [
      scale.workers?.runAs === 'tasks',
      ['workers', 'runAs'],
      `a ${noun} has no tasks; use \`daemons\` or \`none\``,
    ],
    [scale.keepAfterTask !== USUAL.keepAfterTask, ['keepAfterTask'], noTasks],
    [scale.keepForJobRelease !== USUAL.keepForJobRelease, ['keepForJobRelease'], noTasks],
    [scale.demand !== undefined && scale.demand.speed !== USUAL.demand?.speed, ['demand', 'speed'], noTasks],
  ];
  return checks.filter(([wrong]) => wrong).map(([, path, message]) => [['scale', ...path], message]);
}

function repeats(key: string, names: readonly string[], earlier: readonly string[] = []): Problem[] {
  const all = [...earlier, ...names].map((name) => name.toLowerCase());
  return names.flatMap((name, index): Problem[] =>
    all.indexOf(name.toLowerCase()) < earlier.length + index
      ? [[[key, index], `${name} is listed twice; keep one of them`]]
      : [],
  );
}

function problemsOf(entry: TargetEntry): Problem[] {
  const { kind, scale, fixedSettings, certificates = [], vmExtensions = [], otherExtensions = [] } = entry;
  const { fixed, noun, can } = KINDS[kind];
  const declared = vmExtensions.map(({ name }) => name);
  return [
    ...ABILITIES.flatMap((key): Problem[] => {
      const why = entry[key] === undefined ? undefined : whyCannot(kind, key);
      return why ? [[[key], why]] : [];
    }),
    ...(scale && can.includes('scale') ? scaleProblems(scale, KINDS[kind]) : []),
    ...[...(fixedSettings?.keys() ?? [])]
      .filter((key) => !fixed.includes(key))
      .map((key): Problem => [
        ['fixedSettings', key],
        `the fixed settings of a ${noun} are ${fixed.join(', ')}`,
      ]),
    ...repeats('certificates', certificates.map(certificateKey)),
    ...repeats('vmExtensions', declared),
    ...repeats(
      'otherExtensions',
      otherExtensions.map(({ name }) => name),
      declared,
    ),
  ];
}

function checkedEntry(given: z.output<typeof fields>, context: z.RefinementCtx): TargetEntry {
  const kind = kindOfId(given.id);
  if (!kind) return z.NEVER;
  const entry = { ...given, kind };
  for (const [path, message] of problemsOf(entry)) context.addIssue({ code: 'custom', path, message });
  return entry;
}

export const targetEntries = (sources: readonly SourceSettings[]): z.ZodType<Map<string, TargetEntry>> =>
  named(
    z.string().regex(/^\w[\w.-]{0,127}$/, 'name a target with at most 128 letters, digits, ".", "-" and "_"'),
    fields.extend({ scale: scaleFrom(sources) }).transform(checkedEntry),
  );
