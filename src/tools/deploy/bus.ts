// What doing without Service Bus means for a config, and for a namespace that is there already.
import { type Config, entriesOf } from '../../config/config.js';
import { InputError } from '../../core/errors.js';
import { sameName } from '../../core/text.js';
import type { Options } from './options.js';

/** `asked` holds this run's options alone. */
export function requireNoMessages(config: Config, asked: Options): void {
  const submitted = [...config.accounts.values()]
    .flatMap(entriesOf)
    .find(({ accept }) => accept.includes('submit'));
  const [need] = [
    ...(asked.submitterIds?.length ? ['--submitter'] : []),
    ...(config.messages.replyQueues.length > 0 ? ['messages.replyQueues'] : []),
    ...(submitted ? [`"submit" in pools.${submitted.name}.accept`] : []),
  ];
  if (need) throw new InputError(`${need} needs Service Bus. Remove it, or add --service-bus.`);
}

/** A namespace may hold messages, so it is never deleted for the user. Each deployment says that it still costs. */
export function unusedNamespaceWarnings(
  namespaces: readonly string[],
  siteId: string,
  options: Options,
): string[] {
  const { serviceBus = true, privateNetworking = false } = options;
  const idOf = (premium: boolean): string =>
    siteId.replace(
      /Microsoft\.Web\/sites\/func-/i,
      `Microsoft.ServiceBus/namespaces/${premium ? 'sbp' : 'sb'}-`,
    );
  const unused = [true, false].filter((premium) => !serviceBus || premium !== privateNetworking).map(idOf);
  return namespaces
    .filter((id) => unused.some((one) => sameName(one, id)))
    .map(
      (id) =>
        `This Service Bus namespace is no longer used, and is billed until you delete it: az resource delete --ids "${id}"`,
    );
}
