export * from './act/carry-out.js';
