/** A resource as Resource Manager's own JSON, with every field that Azure sent. */
export type ArmJson = Record<string, unknown>;

export interface PoolAddress {
  accountId: string;
  poolId: string;
  /** Gives the call up sooner than usual. */
  timeoutMs?: number;
}

export interface ApplicationSettings {
  displayName?: string;
  allowUpdates?: boolean;
  defaultVersion?: string;
}

export interface ApplicationInfo extends ApplicationSettings {
  name: string;
}

export interface ApplicationAddress {
  accountId: string;
  application: string;
}

export interface PackageInfo {
  version: string;
  /** Absent until its zip has been uploaded and activated. */
  activatedAt?: number;
}

export interface PackageContent {
  bytes: number;
  /** In base64. Absent where whoever uploaded the zip recorded none. */
  md5?: string;
}

export interface PackageFile extends Required<PackageContent> {
  path: string;
}

/** Pools and applications as Resource Manager defines them. Fails only with `AzureError`. */
export interface DefinitionsPort {
  getAccountJson(accountId: string): Promise<ArmJson>;
  listPoolsJson(accountId: string, timeoutMs?: number): Promise<ArmJson[]>;
  getPoolJson(pool: PoolAddress): Promise<ArmJson>;
  /** Never overwrites: where the pool exists, it fails with `changed` or `conflict`. */
  createPool(pool: PoolAddress, body: ArmJson): Promise<void>;
  /** Replaces each property that the body names, and leaves the others alone. */
  updatePool(pool: PoolAddress, body: ArmJson, etag: string): Promise<void>;
  stopPoolResize(pool: PoolAddress): Promise<void>;
  /** Starts the deletion, and does not wait for it. Azure may ignore `etag`, so read the pool just before. */
  deletePool(pool: PoolAddress, etag: string): Promise<void>;
  listApplications(accountId: string): Promise<ApplicationInfo[]>;
  createApplication(application: ApplicationAddress, settings: ApplicationSettings): Promise<void>;
  updateApplication(application: ApplicationAddress, settings: ApplicationSettings): Promise<void>;
  listPackages(application: ApplicationAddress): Promise<PackageInfo[]>;
  describePackage(application: ApplicationAddress, version: string): Promise<PackageContent>;
  /** Registers the version, uploads the file and activates it. */
  uploadPackage(application: ApplicationAddress, version: string, file: PackageFile): Promise<void>;
}
