import { z } from 'zod';
import { poolsOf, readFleet } from '../../monitoring/fleet.js';
import { poolOf, poolParams, poolQuery } from '../pool-route.js';
import { poolView } from '../../monitoring/pool-view.js';
import { type Route, route } from '../route.js';
import { onlyAccount } from '../schemas/common.js';
import { poolSchema } from '../schemas/pool.js';

export const POOL_ROUTES: readonly Route[] = [
  route({
    method: 'get',
    path: '/pools',
    role: 'reader',
    summary: 'Every pool that the config names or matches.',
    query: z.object({ account: onlyAccount }),
    reply: z.object({ pools: z.array(poolSchema) }),
    handle: async ({ keeper, query }) => ({
      pools: (await readFleet(keeper, query.account)).flatMap(poolsOf).map(poolView),
    }),
  }),
  route({
    method: 'get',
    path: '/pools/{pool}',
    role: 'reader',
    summary: 'One pool.',
    params: poolParams,
    query: poolQuery,
    reply: poolSchema,
    handle: async (call) => poolView(await poolOf(call)),
  }),
];
