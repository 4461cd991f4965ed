import { z } from 'zod';
import { alsoSpelt, oneOf, text, whole } from './fields.js';
import { unique, withRules, type Problem } from './rules.js';
import { at, listAt, type Fields } from '../../core/plain-data.js';

const BATCH_PORTS = [29876, 29877];
const RESERVED = { start: 50_000, end: 55_000 };
const FEWEST_PORTS = 100;
const MAX_RULES = 25;

interface Range {
  start: number;
  end: number;
}

function frontendOf(endpoint: unknown): Range | undefined {
  const start = at(endpoint, 'frontendPortRangeStart');
  const end = at(endpoint, 'frontendPortRangeEnd');
  return typeof start === 'number' && typeof end === 'number' ? { start, end } : undefined;
}

function overlap(one: Range, other: Range): boolean {
  return one.start <= other.end && other.start <= one.end;
}

function usableFrontend(endpoint: Fields): Problem[] {
  const range = frontendOf(endpoint);
  if (!range) return [];
  const name = `the frontend range ${range.start}-${range.end}`;
  const problems: Problem[] = [];
  if (range.end - range.start + 1 < FEWEST_PORTS) {
    problems.push({
      path: ['frontendPortRangeEnd'],
      message: `${name} must span at least ${FEWEST_PORTS} ports`,
    });
  }
  if (overlap(range, RESERVED)) {
    problems.push({
      path: [range.start < RESERVED.start ? 'frontendPortRangeEnd' : 'frontendPortRangeStart'],
      message: `${name} must avoid ${RESERVED.start} to ${RESERVED.end}, which Batch reserves`,
    });
  }
  return problems;
}

function separateFrontends(configuration: Fields): Problem[] {
  const ranges = listAt(configuration, 'inboundNatPools')
    .flatMap((endpoint, index) => {
      const range = frontendOf(endpoint);
      return range && range.start <= range.end ? [{ ...range, index }] : [];
    })
    .sort((one, other) => one.start - other.start);
  const problems: Problem[] = [];
  let furthest: Range | undefined;
  for (const range of ranges) {
    if (furthest && overlap(furthest, range)) {
      problems.push({
        path: ['inboundNatPools', range.index, 'frontendPortRangeStart'],
        message: `the frontend range ${range.start}-${range.end} overlaps ${furthest.start}-${furthest.end}`,
      });
    }
    if (!furthest || range.end > furthest.end) furthest = range;
  }
  return problems;
}

function fewEnoughRules(configuration: Fields): Problem[] {
  const paths = listAt(configuration, 'inboundNatPools').flatMap((endpoint, index) =>
    listAt(endpoint, 'networkSecurityGroupRules').map((_, rule) => [
      'inboundNatPools',
      index,
      'networkSecurityGroupRules',
      rule,
    ]),
  );
  const path = paths[MAX_RULES];
  const message = `a pool has at most ${MAX_RULES} security rules over all its endpoints, not ${paths.length}`;
  return path ? [{ path, message }] : [];
}

const securityRule = z.strictObject({
  priority: whole(150, 4096).describe('The lower number wins.'),
  access: oneOf('Allow', 'Deny').describe('What happens to traffic that matches.'),
  sourceAddressPrefix: text.describe('An address, a subnet, a service tag or `*`.'),
  sourcePortRanges: z.array(text).optional().describe('Ports or ranges such as `100-200`. Default: `*`.'),
});

const endpoint = withRules(
  z.strictObject({
    name: z
      .string()
      .max(77, "an endpoint's name has at most 77 characters")
      .regex(
        /^[A-Za-z\d]([\w.-]*\w)?$/,
        "an endpoint's name has letters, digits, _, . and -; it starts with a letter or digit and ends with a letter, digit or _",
      )
      .describe('Unique in the pool.'),
    protocol: oneOf('TCP', 'UDP').describe("The endpoint's protocol."),
    backendPort: whole(1, 65535)
      .refine((port) => !BATCH_PORTS.includes(port), `Batch reserves ports ${BATCH_PORTS.join(' and ')}`)
      .describe('The port on the node; not 29876 or 29877.'),
    frontendPortRangeStart: whole(1, 65534).describe(
      'The first outside port. A range avoids 50000 to 55000.',
    ),
    frontendPortRangeEnd: whole(1, 65534).describe('The last outside port. A range has 100 ports or more.'),
    networkSecurityGroupRules: z.array(securityRule).optional().describe('At most 25 in the whole pool.'),
  }),
  usableFrontend,
);

export const networkConfiguration = alsoSpelt(
  'dynamicVnetAssignmentScope',
  'dynamicVNetAssignmentScope',
  z.strictObject({
    subnetId: text.optional().describe('The resource id of the subnet that nodes join.'),
    dynamicVnetAssignmentScope: oneOf('none', 'job').optional().describe('Default: none.'),
    enableAcceleratedNetworking: z.boolean().optional().describe('Default: false.'),
    publicIPAddressConfiguration: z
      .strictObject({
        provision: oneOf('BatchManaged', 'UserManaged', 'NoPublicIPAddresses')
          .optional()
          .describe('Who supplies the addresses. Default: BatchManaged.'),
        ipAddressIds: z.array(text).optional().describe('Resource ids of addresses, for UserManaged.'),
        ipFamilies: z.array(oneOf('IPv4', 'IPv6')).optional().describe('Default: IPv4 alone.'),
        ipTags: z
          .array(
            z.strictObject({
              ipTagType: text.optional().describe('Its type.'),
              tag: text.optional().describe('Its value.'),
            }),
          )
          .optional()
          .describe('Tags on the addresses that Batch makes.'),
      })
      .optional()
      .describe("The pool's public addresses."),
    endpointConfiguration: withRules(
      z.strictObject({ inboundNatPools: z.array(endpoint).describe('The endpoints.') }),
      unique('inboundNatPools', 'name'),
      separateFrontends,
      fewEnoughRules,
    )
      .optional()
      .describe('Ports of the nodes that can be reached from outside.'),
  }),
);
