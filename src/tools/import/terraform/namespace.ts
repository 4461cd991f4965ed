import { Blank } from '../convert/blank.js';

/** Something whose members are worked out when they are asked for: `var`, `local`, a resource. */
export class Namespace {
  /** @param names absent where only Terraform knows them all */
  constructor(
    readonly member: (name: string) => unknown,
    readonly names?: readonly string[],
  ) {}
}

/** A namespace as the plain object that a function or a loop needs. */
export function spelt(value: unknown): unknown {
  if (!(value instanceof Namespace)) return value;
  if (!value.names) return Blank.unknown('a whole resource', 'is known only after apply');
  return Object.fromEntries(value.names.map((name) => [name, value.member(name)]));
}
