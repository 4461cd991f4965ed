export * from './decide/plan-pool.js';
