import type { NameValue } from '../batch.js';

export interface DeploymentState {
  state: 'running' | 'succeeded' | 'failed';
  location: string;
  /** A secure parameter has no value here. */
  parameters: Record<string, unknown>;
  /** By name in upper case. */
  outputs: ReadonlyMap<string, unknown>;
  /** Why it failed, if it did. */
  causes: string[];
}

export interface NewDeployment {
  location: string;
  template: object;
  parameters: Record<string, { value: unknown }>;
}

export type Publication = { state: 'running' | 'succeeded' } | { state: 'failed'; cause: string };

export interface RoleAssignment {
  id: string;
  scope: string;
  /** The role's GUID alone. */
  roleId: string;
}

export interface PoolMetadata {
  id: string;
  metadata: NameValue[];
}

export interface ConfigUpload {
  text: string;
  /** Tells the app where the text comes from. */
  query: Record<string, string>;
}

/** What installing poolkeeper needs. Each call is tried once, and fails only with `AzureError`. */
export interface DeploymentsPort {
  subscriptions(): Promise<string[]>;
  resourceIds(subscription: string, type: string): Promise<string[]>;
  /** Azure Monitor workspaces, with the origin at which each answers PromQL. */
  monitorWorkspaces(subscription: string): Promise<{ id: string; origin?: string }[]>;
  systemTopics(subscription: string): Promise<{ name: string; source: string }[]>;
  group(id: string): Promise<{ location: string; tags: Record<string, string> } | undefined>;
  deployment(id: string): Promise<DeploymentState | undefined>;
  startDeployment(id: string, deployment: NewDeployment): Promise<void>;
  appSettings(siteId: string): Promise<Record<string, string>>;
  siteUrl(siteId: string): Promise<string>;
  removeSite(siteId: string): Promise<void>;
  /** Uploads the zip, and gives the way to ask how far it has got. */
  publish(siteId: string, zip: Uint8Array): Promise<() => Promise<Publication>>;
  /** Gives what the app says it has overwritten or mended. */
  storeConfig(appUrl: string, adminKey: string, config: ConfigUpload): Promise<string | undefined>;
  /** Gives the app's refusal, where storing the config would lose changes to the one in force. */
  checkConfig(appUrl: string, adminKey: string, config: ConfigUpload): Promise<string | undefined>;
  /** Gets a path below the app's `/api/v1`. */
  askApp(appUrl: string, adminKey: string, path: string): Promise<unknown>;
  /** Undefined where there is no such account. */
  poolMetadata(accountId: string): Promise<PoolMetadata[] | undefined>;
  /** Undefined where there is no such identity. */
  principalOf(identityId: string): Promise<string | undefined>;
  roleAssignments(subscription: string, principalId: string): Promise<RoleAssignment[]>;
  /** False where there was none. */
  removeAssignment(id: string): Promise<boolean>;
}
