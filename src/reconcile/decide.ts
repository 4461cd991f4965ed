export * from './decide/account.js';
