export * from './act/patch-pool.js';
