// The compiled form of infra/, which the build puts inside the program.
import compiled from '../../../infra/main.json' with { type: 'json' };
import roles from '../../../infra/roles.json' with { type: 'json' };

export const TEMPLATE: { parameters: object } = compiled;

export const NODE_VERSION = compiled.parameters.nodeVersion.defaultValue;

interface RoleEntry {
  /** Of a built-in role. */
  id?: string;
  /** Of a role that the template defines. */
  actions?: readonly string[];
  dataActions?: readonly string[];
  /** What an observe-only deployment assigns in its place; nothing, if empty. */
  observing: string;
}

export const ROLES: ReadonlyMap<string, RoleEntry> = new Map(Object.entries(roles));

/** As Resource Manager and parameter files hold them. */
export function wrapped(parameters: Record<string, unknown>): Record<string, { value: unknown }> {
  return Object.fromEntries(Object.entries(parameters).map(([name, value]) => [name, { value }]));
}
