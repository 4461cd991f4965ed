export * from '../monitoring/telemetry.js';
