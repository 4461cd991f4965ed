import type { Permissions } from '../../azure/permissions.js';
import { asAzureError, AzureError, isFailure } from '../../core/errors.js';
import { attempt } from '../../core/reading.js';
import { pathWithin, type Right } from '../../core/rights.js';
import { keyOfRight } from '../onboarding/rights.js';
import { grant } from './fixes.js';

export interface Check {
  status: 'ok' | 'warning' | 'failed';
  kind:
    | 'right'
    | 'account'
    | 'pool'
    | 'quota'
    | 'queue'
    | 'signal'
    | 'vault'
    | 'secret'
    | 'certificate'
    | 'target';
  /** An action, or the name of a resource. */
  subject: string;
  message: string;
  /** A command to paste. Words that begin with YOUR_ are to be filled in. */
  fix?: string;
}

/** Gathers what trying each read has shown of the rights. */
export class Examination {
  /** By `keyOfRight`: Azure's refusal, or `true` where every try was let through. */
  private readonly tried = new Map<string, AzureError | true>();

  constructor(
    private readonly permissions: Permissions,
    /** The id of a resource that the config names by its host. */
    private readonly idOf: (scope: string) => Promise<string>,
    private readonly assignee: string | undefined,
  ) {}

  /** Gives the read's result, or its failure. */
  async try<Value>(right: Right, read: () => Promise<Value>): Promise<Value | AzureError> {
    const key = keyOfRight(right);
    const result = await read().catch(asAzureError);
    if (isFailure(result, 'denied')) this.tried.set(key, result);
    else if (!this.tried.has(key) && (!(result instanceof AzureError) || result.kind === 'notFound'))
      this.tried.set(key, true);
    return result;
  }

  /** A right that no read has exercised, such as any right to write, is looked up in the caller's roles. */
  async judge(right: Right): Promise<Check> {
    const { action, role, why, optional } = right;
    const scope = right.scope + pathWithin(right);
    const about = { kind: 'right', subject: action } as const;
    let outcome: AzureError | boolean | undefined = this.tried.get(keyOfRight(right));
    const fix = grant(right, this.assignee);
    if (outcome === undefined) {
      const looked = await attempt(() => this.lookUp(right));
      if (!looked.known) {
        return {
          ...about,
          status: 'warning',
          message: `not checked on ${scope}; it is needed to ${why}. ${looked.why}`,
          fix,
        };
      }
      outcome = looked.value;
    }
    if (outcome === true) return { ...about, status: 'ok', message: `allowed on ${scope}` };
    const message = `missing on ${scope}. It is needed to ${why}, and the role ${role} has it.`;
    return {
      ...about,
      status: optional ? 'warning' : 'failed',
      message: outcome ? `${message} ${outcome.message}` : message,
      fix,
    };
  }

  /** The narrower scope comes second, since it may not exist yet. */
  private async lookUp(right: Right): Promise<boolean> {
    const id = await this.idOf(right.scope);
    if (await this.permissions.allows(right.action, id)) return true;
    return right.within !== undefined && this.permissions.allows(right.action, id + pathWithin(right));
  }
}

/** A refusal is reported under its right, so here it is only a reason why something went unchecked. */
export function failureCheck(
  about: Pick<Check, 'kind' | 'subject'>,
  error: AzureError,
  fixIfMissing?: string,
): Check {
  if (error.kind === 'denied')
    return { ...about, status: 'warning', message: 'not checked, for want of a right' };
  const fix = error.kind === 'notFound' ? fixIfMissing : undefined;
  return { ...about, status: 'failed', message: error.message, fix };
}
