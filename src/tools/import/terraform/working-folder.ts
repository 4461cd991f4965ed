// What Terraform keeps beside the code: the selected workspace and the provider's version.
import { join } from 'node:path';
import { at } from '../../../core/plain-data.js';
import { stringOf } from '../convert/blank.js';
import type { Disk } from '../convert/model.js';
import type { Declarations } from './declarations.js';

export function workspaceOf(root: string, disk: Disk): string {
  return (
    disk.fromShell?.('TF_WORKSPACE') ||
    disk.readFile?.(join(root, '.terraform', 'environment'))?.trim() ||
    'default'
  );
}

const LOCKED = /\/azurerm"\s*\{\s*version\s*=\s*"([^"]+)"/;
/** One part of a constraint that rules out version 3 and later. */
const BELOW_THREE = /^((=|<=?)?[12](\.|$)|~>[12]\.|<3(\.0)*$)/;

/** Whether the lock file, or else a module's constraint, holds azurerm at version 1 or 2. */
export function hasOldProvider(root: string, modules: Iterable<Declarations>, disk: Disk): boolean {
  const locked = LOCKED.exec(disk.readFile?.(join(root, '.terraform.lock.hcl')) ?? '')?.[1];
  const asked = [...modules]
    .flatMap((declared) => [declared.get('terraform.azurerm'), declared.get('provider.azurerm')])
    .map((one) => stringOf(at(one?.body, 'version') ?? one?.body));
  return (locked ?? asked.join()).split(',').some((part) => BELOW_THREE.test(part.replaceAll(' ', '')));
}
