// Reads configs with the settings of every source in the schema.
import { configReader } from '../config/load.js';
import { SOURCES } from './sources.js';

export const CONFIG_READER = configReader(SOURCES);

export const { loadConfig, requireConfig, requireStored, configJsonSchema } = CONFIG_READER;
