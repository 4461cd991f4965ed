export * from './act/settle.js';
