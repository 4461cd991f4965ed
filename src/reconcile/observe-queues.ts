export * from './observe/queues.js';
