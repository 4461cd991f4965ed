// Puts a zip on a Function App.
import { MINUTE } from '../../core/clock.js';
import { AzureError } from '../../core/errors.js';
import type { Publication } from '../../core/ports/deployments.js';
import { attempt } from '../../core/reading.js';
import { withoutFullStop } from '../../core/text.js';
import { type Tools, TRANSIENT, until } from './waiting.js';

/** About a minute and a half. */
const MOST_UNANSWERED = 12;

interface Upload {
  follow(): Promise<Publication>;
  seenRunning?: boolean;
  unanswered: number;
}

/** Azure may forget a publication as soon as it is done. Whether the app then works shows in the later steps. */
async function stateOf(upload: Upload): Promise<Publication> {
  const reading = await attempt(() => upload.follow());
  if (reading.known && reading.value.state !== 'unknown') {
    Object.assign(upload, { seenRunning: true, unanswered: 0 });
    return reading.value;
  }
  const isOver = (reading.known && upload.seenRunning) || ++upload.unanswered >= MOST_UNANSWERED;
  return { state: isOver ? 'unknown' : 'running' };
}

/** A new identity's role on the storage takes minutes to work, and publishing fails until it does. */
export async function publish(part: string, siteId: string, zip: Uint8Array, tools: Tools): Promise<void> {
  tools.progress(`Publishing the ${part}.`);
  const what = `The ${part} was not published`;
  let upload: Upload | undefined;
  await until(tools, { limit: 15 * MINUTE, transient: [...TRANSIENT, 'conflict'], what }, async () => {
    upload ??= { follow: await tools.azure.publish(siteId, zip), unanswered: 0 };
    const publication = await stateOf(upload);
    if (publication.state !== 'failed') return publication.state !== 'running' || undefined;
    upload = undefined;
    throw new AzureError('unavailable', `Publishing failed: ${withoutFullStop(publication.cause)}.`, {
      retryAfterMs: MINUTE,
    });
  });
}
