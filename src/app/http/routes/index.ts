import { POOL_VERBS } from '../../../pools/pass/commands.js';
import { cancelReplacement } from '../../../pools/replacement/verbs.js';
import { poolVerb } from '../routing/pool-route.js';
import type { Route } from '../routing/route.js';
import { ACCOUNT_ROUTES } from './accounts.js';
import { ADOPTION_VERBS } from './adoption.js';
import { ADVICE_ROUTES } from './advice.js';
import { CERTIFICATE_ROUTES } from './certificates.js';
import { CONFIG_ROUTES } from './config.js';
import { COST_ROUTES } from './costs.js';
import { DEFINITION_ROUTES } from './definitions.js';
import { EXPLAIN_ROUTES } from './explain.js';
import { HEALTH_ROUTES } from './health.js';
import { HISTORY_ROUTES } from './history.js';
import { JOURNAL_ROUTES } from './journal.js';
import { METRIC_ROUTES } from './metrics.js';
import { NODE_ROUTES } from './nodes.js';
import { POOL_ROUTES } from './pools.js';
import { REJECTED_ROUTES } from './rejected.js';
import { SAVINGS_ROUTES } from './savings.js';
import { TARGET_ROUTES } from './targets.js';

/** In the order of the OpenAPI document. */
export const ROUTES: readonly Route[] = [
  ...POOL_ROUTES,
  ...NODE_ROUTES,
  ...EXPLAIN_ROUTES,
  ...POOL_VERBS.map((verb) => poolVerb(verb)),
  poolVerb(cancelReplacement),
  ...CERTIFICATE_ROUTES,
  ...ADOPTION_VERBS,
  ...TARGET_ROUTES,
  ...ACCOUNT_ROUTES,
  ...CONFIG_ROUTES,
  ...DEFINITION_ROUTES,
  ...HISTORY_ROUTES,
  ...SAVINGS_ROUTES,
  ...ADVICE_ROUTES,
  ...COST_ROUTES,
  ...JOURNAL_ROUTES,
  ...REJECTED_ROUTES,
  ...METRIC_ROUTES,
  ...HEALTH_ROUTES,
];
