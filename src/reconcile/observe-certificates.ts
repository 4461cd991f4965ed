export * from './observe/certificates.js';
