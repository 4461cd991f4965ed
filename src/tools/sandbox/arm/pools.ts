// Batch pools in Resource Manager: the data plane's pools, under other property names.
import { BatchRefusal, type PoolRecord } from '../../../model/batch/index.js';
import { accountRoute, type AccountsInArm, type ArmAccount } from './accounts.js';
import type { Applications } from './applications.js';
import { ArmError, armPage, type ArmProvider, type ArmRequest } from './kit.js';
import { armEtag, poolInArm } from './pool-shape.js';
import { asWholePool, createPool, type PoolWrite, readPoolWrite, updatePool } from './pool-writes.js';

function findPool({ param }: ArmRequest, { model }: ArmAccount): PoolRecord | undefined {
  try {
    return model.poolRecord(param('pool'));
  } catch (error) {
    if (error instanceof BatchRefusal && error.status === 404) return undefined;
    throw error;
  }
}

function poolReply({ param, apiVersion }: ArmRequest, { id, model }: ArmAccount): Response {
  const pool = model.poolRecord(param('pool'));
  return Response.json(poolInArm(pool, id, apiVersion), { headers: { etag: armEtag(pool) } });
}

function listPools(request: ArmRequest, { id, model }: ArmAccount): Response {
  const pools = model.listPools().map((pool) => poolInArm(model.poolRecord(pool.id), id, request.apiVersion));
  const asked = Number(request.url.searchParams.get('maxresults'));
  return armPage(request, pools, Number.isInteger(asked) && asked > 0 ? asked : undefined);
}

function checkConditions({ header }: ArmRequest, pool: PoolRecord | undefined): void {
  const ifMatch = header('if-match');
  const matches = ifMatch === undefined || (pool !== undefined && ['*', armEtag(pool)].includes(ifMatch));
  if (!matches || (pool && header('if-none-match') === '*')) {
    throw new ArmError(412, 'ConditionNotMet', 'The condition in the request headers is not met.');
  }
}

function deletionUnderWay({ url }: ArmRequest, account: ArmAccount, poolId: string): Response {
  const location = `${url.origin}${account.id}/poolOperationResults/${poolId}${url.search}`;
  return new Response(null, { status: 202, headers: { location: encodeURI(location), 'retry-after': '10' } });
}

/** The specification gives this call no If-Match, so none is heeded. */
function deletePool(request: ArmRequest, account: ArmAccount): Response {
  const pool = findPool(request, account);
  if (!pool) return new Response(null, { status: 204 });
  if (pool.info.state !== 'deleting') account.model.deletePool(pool.info.id);
  return deletionResult(request, account);
}

function deletionResult(request: ArmRequest, account: ArmAccount): Response {
  const pool = findPool(request, account)?.info;
  return pool?.state === 'deleting' ? deletionUnderWay(request, account, pool.id) : new Response(null);
}

export function poolsProvider(options: AccountsInArm, applications: Applications): ArmProvider {
  function checkedWrite(request: ArmRequest, account: ArmAccount, pool: PoolRecord | undefined): PoolWrite {
    checkConditions(request, pool);
    const write = readPoolWrite(request);
    const held = pool?.info.applicationPackages ?? [];
    for (const reference of write.settings.applicationPackageReferences ?? []) {
      const isNew = !held.some(
        ({ applicationId, version }) =>
          applicationId === reference.applicationId && version === reference.version,
      );
      if (isNew) applications.requirePackage(account, reference);
    }
    return write;
  }

  function putPool(request: ArmRequest, account: ArmAccount): Response {
    const pool = findPool(request, account);
    const write = asWholePool(checkedWrite(request, account, pool));
    if (pool) updatePool(account.model, pool, write, request.apiVersion);
    else createPool(account.model, request.param('pool'), write);
    return poolReply(request, account);
  }

  function patchPool(request: ArmRequest, account: ArmAccount): Response {
    const pool = account.model.poolRecord(request.param('pool'));
    updatePool(account.model, pool, checkedWrite(request, account, pool), request.apiVersion);
    return poolReply(request, account);
  }

  return {
    routes: [
      accountRoute(options, ['GET', '/pools', 'pools/read'], listPools),
      accountRoute(options, ['GET', '/pools/:pool', 'pools/read'], poolReply),
      accountRoute(options, ['PUT', '/pools/:pool', 'pools/write'], putPool),
      accountRoute(options, ['PATCH', '/pools/:pool', 'pools/write'], patchPool),
      accountRoute(options, ['DELETE', '/pools/:pool', 'pools/delete'], deletePool),
      accountRoute(
        options,
        ['GET', '/poolOperationResults/:pool', 'poolOperationResults/read'],
        deletionResult,
      ),
      ...(['stopResize', 'disableAutoScale'] as const).map((verb) =>
        accountRoute(
          options,
          ['POST', `/pools/:pool/${verb}`, `pools/${verb}/action`],
          (request, account) => {
            account.model[verb](request.param('pool'));
            return poolReply(request, account);
          },
        ),
      ),
    ],
  };
}
