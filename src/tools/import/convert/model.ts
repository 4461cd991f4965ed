import { InputError } from '../../../core/errors.js';
import type { Fields } from '../../../core/plain-data.js';

export interface InputFile {
  path: string;
  text: string;
}

/** Something that could not be resolved or carried over. It never holds a value from the file. */
export interface Note {
  file: string;
  field: string;
  message: string;
  /** It tells of a resource that the file itself leaves out. */
  switchedOff?: true;
}

export type Report = (field: string, message: string) => void;

/** Where resources live, for files that do not say. */
export interface Place {
  subscription?: string;
  resourceGroup?: string;
  /** The Batch account's name. */
  account?: string;
}

/** The files that Terraform code names. Without a part, what needs it is left blank. */
export interface Disk {
  readFile?: (path: string) => string | undefined;
  readBytes?: (path: string) => Uint8Array | undefined;
  listFolder?: (path: string) => { files: string[]; folders: string[] } | undefined;
  /** A variable of the user's shell that Terraform would read. */
  fromShell?: (name: string) => string | undefined;
}

/** What every reader gives: a resource in Resource Manager's names. */
export interface Resource {
  file: string;
  /** What the file calls it. */
  address: string;
  /** Its resource id, with blanks for what is not known. */
  id: string;
  /** May hold `Blank` and `Sourced` values. */
  body: Fields;
  /** The file says that something else sets its size. */
  sizedElsewhere?: boolean;
  /** It stands for the pools that Batch makes for jobs, and its name is a glob. */
  isAutoPool?: boolean;
}

/** What the readers share during one import. */
export interface Reading {
  place: Place;
  notes: Note[];
  budget: Budget;
  disk: Disk;
}

export function reportTo(notes: Note[], file: string, prefix = ''): Report {
  return (field, message) => notes.push({ file, field: [prefix, field].filter(Boolean).join('.'), message });
}

export function switchedOff(file: string, field: string, why: string): Note {
  return { file, field, message: `${why}, so the resource is left out.`, switchedOff: true };
}

export const MAX_NESTING = 200;
export const MAX_INSTANCES = 5000;
const MAX_WORK = 20_000_000;
/** What one step of an expression costs, besides its result. */
export const STEP_WORK = 16;
/** What one resource or module costs, however little it holds. */
export const INSTANCE_WORK = 500;

/** Bounds the work that expressions may ask for: a few lines can describe more data than fits in memory. */
export class Budget {
  private left = MAX_WORK;

  spend(work: number): void {
    this.left -= work;
    if (this.left < 0) {
      throw new InputError(
        'The expressions in these files take too much work. Import the state or the deployed pools instead.',
      );
    }
  }

  /** Charges for a value by its full size, counting a shared part each time it appears. */
  charge<Value>(value: Value): Value {
    const waiting: unknown[] = [value];
    while (waiting.length) {
      const next = waiting.pop();
      this.spend(typeof next === 'string' ? 1 + next.length / 8 : 2);
      if (typeof next === 'object' && next !== null)
        for (const item of Object.values(next)) waiting.push(item);
    }
    return value;
  }
}
