// What `addToStartTask` adds to a pool's own start task. A revision keeps the two apart, with the addition under
// `added`. Batch gets them joined, with a record of what was added, so that a release needs only the pool.
import { z } from 'zod';
import type { PoolInfo, StartTask } from '../../core/batch.js';
import { digestOf } from '../../core/digest.js';
import { oncePerObject } from '../../core/once-per-object.js';
import { type Fields, isFields, listAt, textAt } from '../../core/plain-data.js';
import { asWritten, joinCommands, repeatable, splitCommands } from './commands.js';

/** The variable that holds the record. */
const RECORD = 'POOLKEEPER_ADDED';

const recordSchema = z.object({
  version: z.literal(1),
  files: z.array(z.string()),
  variables: z.array(z.string()),
  /** The pool's own variables that have the name of an added one. */
  overridden: z.array(z.unknown()),
  /** Present where the addition names a user. Null where the pool's own start task named none. */
  ownUser: z.unknown().optional(),
});
type AdditionRecord = z.output<typeof recordSchema>;

const nameOf = (variable: unknown): string => textAt(variable, 'name') ?? '';
const variablesOf = (startTask: unknown): unknown[] => listAt(startTask, 'environmentSettings');
const filesOf = (startTask: unknown): unknown[] => listAt(startTask, 'resourceFiles');

function keyOf(file: unknown): string {
  const fields = ['httpUrl', 'storageContainerUrl', 'autoStorageContainerName', 'blobPrefix', 'filePath'];
  return digestOf(
    fields.map((field) => textAt(file, field) ?? ''),
    8,
  );
}

/** Leaves out what is absent or empty. */
function tidy(fields: Fields): Fields {
  const hasContent = (value: unknown): boolean =>
    Array.isArray(value) ? value.length > 0 : value !== undefined && value !== null;
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => hasContent(value)));
}

export function additionIn(startTask: Fields | undefined): Fields | undefined {
  return isFields(startTask?.added) ? startTask.added : undefined;
}

/** The start task with `added` in place of any earlier addition. */
export function withAddition(startTask: Fields | undefined, added: Fields | undefined): Fields | undefined {
  if (additionIn(startTask) === added) return startTask;
  const { added: earlier, ...own } = startTask ?? {};
  if (added) return { ...own, added };
  return own.commandLine === undefined ? undefined : own;
}

/** As Batch takes it. Secrets must have been filled in. */
export function joined(startTask: Fields, { nodeAgentSku = '' }: Pick<PoolInfo, 'nodeAgentSku'>): Fields {
  const { added, ...own } = startTask;
  const commandLine = textAt(own, 'commandLine');
  if (!isFields(added))
    return commandLine ? { ...startTask, commandLine: repeatable(commandLine) } : startTask;
  const variables = variablesOf(added).map(nameOf);
  const isOverridden = (variable: unknown): boolean => variables.includes(nameOf(variable));
  const record: AdditionRecord = {
    version: 1,
    files: filesOf(added).map(keyOf),
    variables,
    overridden: variablesOf(own).filter(isOverridden),
    ownUser: added.userIdentity ? (own.userIdentity ?? null) : undefined,
  };
  const commands = { own: commandLine, added: textAt(added, 'commandLine') ?? '' };
  return tidy({
    ...own,
    commandLine: joinCommands(commands, /windows/i.test(nodeAgentSku) ? 'windows' : 'linux'),
    resourceFiles: [...filesOf(own), ...filesOf(added)],
    environmentSettings: [
      ...variablesOf(own).filter((variable) => !isOverridden(variable)),
      ...variablesOf(added),
      { name: RECORD, value: JSON.stringify(record) },
    ],
    userIdentity: added.userIdentity ?? own.userIdentity,
  });
}

function recordIn(startTask: StartTask): AdditionRecord | undefined {
  const text = startTask.environmentSettings?.find(({ name }) => name === RECORD)?.value;
  try {
    return text === undefined ? undefined : recordSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** An owner may have edited the joined start task. Whatever can still be told to be ours counts as added. */
const takeApart = oncePerObject((startTask: StartTask): Fields => {
  const [record, commands] = [recordIn(startTask), splitCommands(startTask.commandLine)];
  const commandLine = commands ? commands.own : asWritten(startTask.commandLine);
  if (!record && !commands)
    return commandLine === startTask.commandLine ? startTask : { ...startTask, commandLine };
  const { files = [], variables = [], overridden = [], ownUser } = record ?? {};
  const ownFiles = [...filesOf(startTask)];
  const addedFiles = files.flatMap((key) => {
    const index = ownFiles.findLastIndex((file) => keyOf(file) === key);
    return index < 0 ? [] : ownFiles.splice(index, 1);
  });
  const all = variablesOf(startTask).filter((variable) => nameOf(variable) !== RECORD);
  const isAdded = (variable: unknown): boolean => variables.includes(nameOf(variable));
  return tidy({
    ...startTask,
    commandLine,
    resourceFiles: ownFiles,
    environmentSettings: [...all.filter((variable) => !isAdded(variable)), ...overridden],
    userIdentity: ownUser === undefined ? startTask.userIdentity : ownUser,
    added: tidy({
      commandLine: commands?.added,
      resourceFiles: addedFiles,
      environmentSettings: all.filter(isAdded),
      userIdentity: ownUser === undefined ? undefined : startTask.userIdentity,
    }),
  });
});

/** The pool's start task as a revision holds it. */
export function startTaskOn({ startTask }: Pick<PoolInfo, 'startTask'>): Fields | undefined {
  return startTask && takeApart(startTask);
}
