import type { Diagnostic } from '../core/diagnostic.js';

export const MAX_FINDINGS = 200;

/** Something wrong at a path of the file. `within` places it inside a formula's own text. */
export interface Finding extends Omit<Diagnostic, 'line' | 'column'> {
  path: readonly PropertyKey[];
  /** Point at the key rather than at its value. */
  atKey?: boolean;
  within?: { line: number; column: number };
}

/** The first findings of one load, errors before warnings. A check that could add nothing need not run. */
export class Findings {
  private readonly errors: Finding[] = [];
  private readonly warnings: Finding[] = [];

  constructor(private readonly wanted: 'all' | 'errors') {}

  get isFull(): boolean {
    return this.errors.length >= MAX_FINDINGS;
  }

  get takesWarnings(): boolean {
    return this.wanted === 'all' && this.errors.length + this.warnings.length < MAX_FINDINGS;
  }

  add(finding: Finding): void {
    if (finding.severity === 'error' && !this.isFull) this.errors.push(finding);
    if (finding.severity === 'warning' && this.takesWarnings) this.warnings.push(finding);
  }

  /** An error that points at the key. */
  refuse(code: string, path: readonly PropertyKey[], message: string): void {
    this.add({ severity: 'error', code, path, message, atKey: true });
  }

  warn(code: string, path: readonly PropertyKey[], message: string): void {
    this.add({ severity: 'warning', code, path, message });
  }

  list(): Finding[] {
    return [...this.errors, ...this.warnings].slice(0, MAX_FINDINGS);
  }
}
