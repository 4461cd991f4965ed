export { accountFields, type ApplicationDefinition } from './account.js';
export { droppedFields, withoutDroppedFields } from './dropped.js';
export { poolDefinition, type PoolDefinition } from './pool.js';
export { isSecretReference, secretReference } from './secret.js';
export { startTask, startTaskAddition, type StartTaskDefinition } from './start-task.js';
