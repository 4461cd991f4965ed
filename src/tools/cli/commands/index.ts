import type { Command } from 'commander';
import { register as adopt } from './adopt.js';
import { register as advise } from './advise.js';
import { register as config } from './config.js';
import { register as costs } from './costs.js';
import { register as definitions } from './definitions.js';
import { register as deploy } from './deploy.js';
import { register as doctor } from './doctor.js';
import { register as formula } from './formula.js';
import { register as history } from './history.js';
import { register as importFiles } from './import.js';
import { register as init } from './init.js';
import { register as journal } from './journal.js';
import { register as rejected } from './rejected.js';
import { register as release } from './release.js';
import { register as sandbox } from './sandbox.js';
import { register as send } from './send.js';
import { register as serve } from './serve.js';
import { register as simulate } from './simulate.js';
import { register as status } from './status.js';
import { register as validate } from './validate.js';
import { register as watchdog } from './watchdog.js';

type Register = (program: Command) => void;

/** The commands after it stand under this heading in `--help`. */
function heading(text: string): Register {
  return (program) => void program.commandsGroup(text);
}

/** In the order of `--help`. Each file loads what is heavy inside its action, so that starting stays quick. */
export const COMMANDS: Register[] = [
  heading('Try it:'),
  simulate,
  advise,
  sandbox,
  heading('Set it up:'),
  init,
  doctor,
  serve,
  adopt,
  release,
  deploy,
  watchdog,
  heading('Configs, definitions and formulas:'),
  config,
  validate,
  importFiles,
  definitions,
  formula,
  heading('Look:'),
  status,
  journal,
  history,
  costs,
  heading('Messages:'),
  send,
  rejected,
];

/** The verbs' definitions bring zod and much of the app, so they are loaded only where `word` may need them. */
export async function addCommands(program: Command, word?: string): Promise<void> {
  for (const register of COMMANDS) register(program);
  if (word === '--version' || program.commands.some((command) => command.name() === word)) return;
  (await import('./steer.js')).register(program);
}
