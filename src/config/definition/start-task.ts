import { z } from 'zod';
import { alsoSpelt, anyText, identityReference, oneOf, text, whole } from './fields.js';
import { atMostOne, exactlyOne, needs, withRules } from './rules.js';
import { secretReference, textOrSecret } from './secret.js';

export const elevationLevel = oneOf('NonAdmin', 'Admin');

export const containerRegistry = alsoSpelt(
  'userName',
  'username',
  z.strictObject({
    registryServer: text.optional().describe("The registry's host. Default: docker.io."),
    userName: text.optional().describe('The user to sign in as.'),
    password: secretReference.optional().describe("The user's password."),
    identityReference: identityReference.optional(),
  }),
);

function staysInside(path: string): boolean {
  if (/^([\\/]|[a-z]:)/i.test(path)) return false;
  let depth = 0;
  for (const part of path.split(/[\\/]/)) {
    if (part === '..') depth--;
    else if (part !== '.' && part !== '') depth++;
    if (depth < 0) return false;
  }
  return true;
}

const FILE_MODE = 'give an octal mode in quotes, such as "0770"';

const resourceFile = withRules(
  z.strictObject({
    httpUrl: textOrSecret.optional().describe('One file to download. Keep a signed URL in Key Vault.'),
    storageContainerUrl: textOrSecret.optional().describe('A blob container to download.'),
    autoStorageContainerName: text.optional().describe("A container in the account's linked storage."),
    blobPrefix: anyText.optional().describe("Only the container's blobs whose names begin so."),
    filePath: text
      .refine(staysInside, 'a filePath is relative and stays inside the working directory')
      .optional()
      .describe('Where the file, or the folder of blobs, goes in the working directory.'),
    fileMode: z
      .string({ error: FILE_MODE })
      .regex(/^0?[0-7]{3,4}$/, FILE_MODE)
      .optional()
      .describe('Octal permissions, on Linux only. Default: 0770.'),
    identityReference: identityReference.optional(),
  }),
  exactlyOne('httpUrl', 'storageContainerUrl', 'autoStorageContainerName'),
  needs('httpUrl', 'filePath'),
  needs('blobPrefix', 'storageContainerUrl', 'autoStorageContainerName'),
);

const userIdentity = alsoSpelt(
  'userName',
  'username',
  withRules(
    z.strictObject({
      userName: text.optional().describe("One of the pool's user accounts."),
      autoUser: z
        .strictObject({
          scope: oneOf('Task', 'Pool').optional().describe("A user of the task's own, or the pool's."),
          elevationLevel: elevationLevel.optional().describe('Default: NonAdmin.'),
        })
        .optional()
        .describe('A user that Batch makes.'),
    }),
    atMostOne('userName', 'autoUser'),
  ),
);

const containerSettings = z.strictObject({
  imageName: text.describe('The image to run.'),
  containerRunOptions: anyText.optional().describe('More options for `docker create`.'),
  registry: containerRegistry.optional().describe('The private registry that holds the image.'),
  workingDirectory: oneOf('TaskWorkingDirectory', 'ContainerImageDefault')
    .optional()
    .describe('Where the command starts. Default: TaskWorkingDirectory.'),
  containerHostBatchBindMounts: z
    .array(
      z.strictObject({
        source: oneOf('Shared', 'Startup', 'VfsMounts', 'Task', 'JobPrep', 'Applications').describe(
          "One of Batch's folders.",
        ),
        isReadOnly: z.boolean().optional().describe('Default: false.'),
      }),
    )
    .optional()
    .describe('The folders that the container sees. Default: all.'),
});

export const startTask = z
  .strictObject({
    commandLine: text.describe('The command. It runs without a shell unless it names one.'),
    resourceFiles: z.array(resourceFile).optional().describe('Files to download first.'),
    environmentSettings: z
      .array(
        z.strictObject({
          name: text.describe("The variable's name."),
          value: textOrSecret.optional().describe('Text, or a Key Vault reference.'),
        }),
      )
      .optional()
      .describe('Environment variables.'),
    userIdentity: userIdentity.optional().describe('Who runs the command.'),
    maxTaskRetryCount: whole(-1).optional().describe('Retries after a failure; -1 for no limit. Default: 0.'),
    waitForSuccess: z.boolean().optional().describe('A node takes no task until it succeeds. Default: true.'),
    containerSettings: containerSettings.optional().describe('Run the command in a container.'),
  })
  .describe("What each node runs when it joins or restarts, in Batch's own shape.");

export const startTaskAddition = z.strictObject({
  commandLine: text.describe("Runs in a shell, once the pool's own command has succeeded."),
  resourceFiles: startTask.shape.resourceFiles,
  environmentSettings: startTask.shape.environmentSettings,
  userIdentity: userIdentity.optional().describe("Who runs both commands. Default: the pool's choice."),
});

export type StartTaskDefinition = z.output<typeof startTask>;
