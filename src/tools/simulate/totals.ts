// One policy's totals, with its place in a comparison.
import type { Totalled } from '../../model/replay/totals.js';
import type { Role } from './comparison.js';

export interface Run extends Totalled {
  name: string;
  role: Role;
}

export interface SweptRun extends Run {
  speed: number;
}
