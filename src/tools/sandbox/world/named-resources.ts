// The resources that a config names and that no stand-in lists, so that `deploy` can find them and assign roles.
import { typeOfHost } from '../../../azure/host-types.js';
import type { Config } from '../../../config/config.js';
import { sameName } from '../../../core/text.js';
import type { ArmProvider, ArmResource } from '../arm/kit.js';

const ID = /(?<=")\/subscriptions\/[^/"]+\/resourceGroups\/[^/"]+\/providers\/([^/"]+\/[^/"]+)\/([^/"]+)/gi;
const HOST = /(?<="|\/\/)([a-z\d-]+)\.[a-z]+\.[a-z.]+/gi;

/** Whether these exist is for their own stand-ins to say. */
const MODELLED = /^Microsoft\.(Batch|ServiceFabric|Discovery|NetworkCloud)\//i;

/** One that is named by its host alone is put in `group`. */
export function namedResources(config: Config, group: string, listed: readonly ArmResource[]): ArmProvider {
  const text = JSON.stringify(config, (_, value: unknown) => (value instanceof Map ? [...value] : value));
  const found: ArmResource[] = [];
  for (const [id, type = '', name = ''] of text.matchAll(ID)) {
    if (MODELLED.test(type) || [...listed, ...found].some((one) => sameName(one.id, id))) continue;
    found.push({ id, type, name, location: 'eastus' });
  }
  for (const [host, name = ''] of text.matchAll(HOST)) {
    const type = typeOfHost(host);
    if (!type || [...listed, ...found].some((one) => sameName(one.type, type) && sameName(one.name, name)))
      continue;
    found.push({ id: `${group}/providers/${type}/${name}`, type, name, location: 'eastus' });
  }
  return { routes: [], resources: () => found };
}
