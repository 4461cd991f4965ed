// node scripts/functions-node.mjs: prints the path of the Node that the template gives the apps by default.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { installed } from './conda.mjs';
import { INFRA } from './infra-sources.mjs';

const { parameters } = JSON.parse(readFileSync(join(INFRA, 'main.json'), 'utf8'));
console.log(join(installed({ nodejs: parameters.nodeVersion.defaultValue }), 'bin', 'node'));
