// Deployments to a subscription. The template is really run, so its expressions are tried too.
import { at, entriesAt, type Fields, listAt, textAt } from '../../../../core/plain-data.js';
import { ArmError, armPage, type ArmProvider, type ArmRequest, type ArmRoute, IN_GROUP } from '../kit.js';
import { assignmentRoutes } from './assignments.js';
import type { Estate, Resource } from './estate.js';
import { TemplateRun } from './run.js';

const DEPLOYMENT = '/subscriptions/:subscription/providers/Microsoft.Resources/deployments/:name';
const SITE = `${IN_GROUP}/Microsoft.Web/sites/:name`;
const RESOURCES = ['2021-04-01', '2022-09-01', '2024-03-01'];
const WEB = ['2023-12-01', '2024-04-01'];

interface DeploymentRecord {
  location: string;
  parameters: Fields;
  /** Runs the template. A deployment shows as running once before that happens. */
  finish(): Fields;
  polls: number;
  outcome?: Fields;
}

export function appSettingsOf(site: Resource): Record<string, string> {
  const settings = listAt(site.properties, 'siteConfig', 'appSettings');
  return Object.fromEntries(settings.map((one) => [textAt(one, 'name'), textAt(one, 'value')])) as Record<
    string,
    string
  >;
}

function outcomeOf(record: DeploymentRecord): Fields {
  try {
    // Resource Manager gives an output's name back in a case of its own: `POOL_URL` as `pooL_URL`.
    const outputs = entriesAt(record.finish()).map(([name, output]) => [
      name.replace(/^[A-Z]+(?=[A-Z])/, (start) => start.toLowerCase()),
      output,
    ]);
    return { provisioningState: 'Succeeded', outputs: Object.fromEntries(outputs) };
  } catch (error) {
    if (!(error instanceof ArmError)) throw error;
    const failed = {
      code: 'DeploymentFailed',
      message: 'At least one resource deployment operation failed.',
    };
    const cause = { code: error.code, message: error.message };
    return { provisioningState: 'Failed', error: { ...failed, details: [{ ...failed, details: [cause] }] } };
  }
}

export function deploymentsProvider(
  estate: Estate,
  onSiteDeleted?: (site: Resource) => unknown,
): ArmProvider {
  const records = new Map<string, DeploymentRecord>();
  const view = (id: string, { location, parameters, outcome }: DeploymentRecord): Fields => ({
    id,
    location,
    properties: { provisioningState: 'Running', parameters, ...outcome },
  });

  function start({ path, body, param }: ArmRequest): Response {
    const [location, earlier] = [textAt(body, 'location'), records.get(path.toLowerCase())];
    if (!location) throw new ArmError(400, 'InvalidDeployment', 'The location must be given.');
    if (at(body, 'properties', 'mode') !== 'Incremental')
      throw new ArmError(400, 'InvalidDeploymentMode', 'A subscription takes only incremental deployments.');
    if (earlier && !earlier.outcome) throw new ArmError(409, 'DeploymentActive', 'It is still running.');
    if (earlier && earlier.location !== location)
      throw new ArmError(409, 'InvalidDeploymentLocation', `It already exists in ${earlier.location}.`);
    const place = { subscription: param('subscription'), deployment: param('name') };
    const [template, given] = ['template', 'parameters'].map((key) => at(body, 'properties', key));
    const run = new TemplateRun(template, given, place, estate);
    const record = { location, parameters: run.shownParameters(), finish: () => run.run(), polls: 0 };
    records.set(path.toLowerCase(), record);
    return Response.json(view(path, record), { status: earlier ? 200 : 201 });
  }

  function follow({ path }: ArmRequest): Response {
    const record = records.get(path.toLowerCase());
    if (!record) throw new ArmError(404, 'DeploymentNotFound', 'The deployment could not be found.');
    if (record.polls++ > 0) record.outcome ??= outcomeOf(record);
    return Response.json(view(path, record));
  }

  function getSite({ path }: ArmRequest): Response {
    const site = estate.require(path);
    return Response.json({ ...site, properties: { ...site.properties, siteConfig: { appSettings: null } } });
  }

  async function deleteSite({ path, url }: ArmRequest): Promise<Response> {
    const site = estate.remove(path);
    if (site) await onSiteDeleted?.(site);
    if (site && url.searchParams.get('deleteEmptyServerFarm') !== 'false')
      estate.remove(textAt(site.properties, 'serverFarmId') ?? path);
    return new Response(null, { status: site ? 200 : 204 });
  }

  function listSettings({ path }: ArmRequest): Response {
    return Response.json({ properties: appSettingsOf(estate.require(path.split('/', 9).join('/'))) });
  }

  function listTopics(request: ArmRequest): Response {
    const inside = estate.topics().filter(({ id }) => id.split('/')[2] === request.param('subscription'));
    return armPage(request, inside);
  }

  const routes: [ArmRoute['method'], string, string, string[], ArmRoute['handle']][] = [
    ['PUT', DEPLOYMENT, 'Resources/deployments/write', RESOURCES, start],
    ['GET', DEPLOYMENT, 'Resources/deployments/read', RESOURCES, follow],
    [
      'GET',
      '/subscriptions/:subscription/resourceGroups/:group',
      'Resources/subscriptions/resourceGroups/read',
      RESOURCES,
      ({ path }) => Response.json(estate.require(path)),
    ],
    ['GET', SITE, 'Web/sites/read', WEB, getSite],
    ['DELETE', SITE, 'Web/sites/delete', WEB, deleteSite],
    [
      'GET',
      `${IN_GROUP}/Microsoft.ManagedIdentity/userAssignedIdentities/:name`,
      'ManagedIdentity/userAssignedIdentities/read',
      ['2023-01-31'],
      ({ path }) => Response.json(estate.require(path)),
    ],
    ['POST', `${SITE}/config/appsettings/list`, 'Web/sites/config/list/action', WEB, listSettings],
    [
      'GET',
      '/subscriptions/:subscription/providers/Microsoft.EventGrid/systemTopics',
      'EventGrid/systemTopics/read',
      ['2022-06-15'],
      listTopics,
    ],
  ];
  return {
    routes: routes
      .map(([method, path, action, apiVersions, handle]): ArmRoute => ({
        method,
        path,
        action: `Microsoft.${action}`,
        apiVersions,
        handle,
      }))
      .concat(assignmentRoutes(estate)),
    resources: () =>
      estate
        .all()
        .filter(({ id }) => id.split('/').length === 9)
        .map(({ id, name, type, location = 'global' }) => ({ id, name, type, location })),
  };
}
