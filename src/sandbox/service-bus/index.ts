export { Broker } from './broker.js';
export { BrokerError, deadLetterPath, subscriptionPath } from './model.js';
export { serviceBusProvider } from './provider.js';
export { startServiceBus } from './server.js';
