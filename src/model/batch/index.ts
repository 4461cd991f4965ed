export { BatchModel } from './batch-model.js';
export type * from './bodies.js';
export { SUPPORTED_SIZES, vmSizeOf } from './catalog.js';
export { MEASURED_METRICS } from './native-autoscale.js';
export type { ModelOptions } from './options.js';
export { modelAccountsPort, modelBatchPort } from './port.js';
export type * from './records.js';
export { BatchRefusal } from './refusal.js';
