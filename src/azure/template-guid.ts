import { nameBasedUuid } from '../core/digest.js';

const NAMESPACE = '11fb06fb-712d-4ddd-98c7-e71bbd588830';

/** What `guid()` gives in a Resource Manager template: a version 5 UUID in Resource Manager's namespace. */
export function templateGuid(...values: unknown[]): string {
  return nameBasedUuid(NAMESPACE, values.join('-'));
}
