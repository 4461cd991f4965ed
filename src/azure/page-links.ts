import { AzureError } from '../core/errors.js';

/**
 * Gives a check for each link of one list. It keeps the token from following a link away from the
 * origin of `baseUrl`, and ends a circle of links. `what` finishes the sentence "Could not ...".
 */
export function linkChecker(what: string, baseUrl: string): (url: string) => void {
  const visited = new Set<string>();
  return (url) => {
    if (visited.has(url) || !URL.canParse(url) || new URL(url).origin !== new URL(baseUrl).origin) {
      throw new AzureError('unavailable', `Could not ${what}: the link to the next page is not usable`);
    }
    visited.add(url);
  };
}
