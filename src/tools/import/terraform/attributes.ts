// What other code can know of a resource before it is applied.
import { Blank } from '../convert/blank.js';
import type { Place } from '../convert/model.js';
import { subscriptionId } from '../convert/resource-id.js';
import { endpointOf } from './endpoints.js';
import { renderTemplate, type Scope } from './evaluate.js';
import { ID_ARGUMENTS, idOf } from './ids.js';

const SECRET_ATTRIBUTE = /(^|_)(sas|access_key|connection_string|password)$/;

interface Referenced {
  address: string;
  argument(name: string): unknown;
  place: Place;
  inPublicCloud: boolean;
  scope: Scope;
}

function computed({ argument, place, scope }: Referenced, type: string, name: string): unknown {
  switch (`${type}.${name}`) {
    case 'azurerm_client_config.subscription_id':
    case 'azapi_client_config.subscription_id':
    case 'azurerm_subscription.subscription_id':
      return place.subscription;
    case 'azurerm_subscription.id':
      return (argument('subscription_id') ?? !place.subscription) ? undefined : subscriptionId(place);
    case 'azapi_client_config.subscription_resource_id':
      return place.subscription && subscriptionId(place);
    case 'terraform_data.output':
      return argument('input');
    case 'template_file.rendered':
      return renderTemplate(argument('template'), argument('vars') ?? {}, scope);
    case 'local_file.content':
      return typeof argument('filename') === 'string'
        ? scope.files.file?.call(scope.budget, argument('filename'))
        : undefined;
    default:
      return name === 'id'
        ? idOf(type, Object.fromEntries(ID_ARGUMENTS.map((one) => [one, argument(one)])), place)
        : undefined;
  }
}

/** An argument, or what follows from the arguments, or else a blank. */
export function attributeOf(resource: Referenced, name: string): unknown {
  const { address } = resource;
  const type = address.split('.').at(-2) ?? '';
  const isSecret = SECRET_ATTRIBUTE.test(name) || (/_secret$|_password$/.test(type) && name !== 'name');
  if (isSecret) return Blank.secret(`${address}.${name}`);
  return (
    resource.argument(name) ??
    computed(resource, type, name) ??
    (resource.inPublicCloud ? endpointOf(address, name, (one) => resource.argument(one)) : undefined) ??
    Blank.unknown(`${address}.${name}`, 'is known only after apply')
  );
}
