export interface JsonRequest {
  url: string;
  headers: Readonly<Record<string, string>>;
  /** The URL or a header came from Key Vault, so it must not cross the internet in the clear. */
  holdsSecret: boolean;
  /** Sign in as the app. That is refused for any host but Azure's managed Prometheus. */
  asApp?: boolean;
}

export interface JsonReply {
  body: unknown;
  /** The time by the server's own clock, where it tells it. */
  serverTime?: number;
}

/** Reads small JSON replies. Fails only with `AzureError`, whose message holds no part of a request or a reply. */
export interface JsonPort {
  get(request: JsonRequest): Promise<JsonReply>;
  /** As the app. `path` includes the query. */
  getFromArm(path: string): Promise<JsonReply>;
}

const MANAGED_PROMETHEUS = /^https:\/\/([a-z\d-]+\.)+prometheus\.monitor\.azure\.(com|us|cn)$/;

/** Whether it is the query endpoint of an Azure Monitor workspace, in any cloud. */
export function isManagedPrometheus(origin: string): boolean {
  return MANAGED_PROMETHEUS.test(origin);
}
