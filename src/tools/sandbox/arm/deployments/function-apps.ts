// The Function Apps that a deployment makes: their publishing service, and the address of the app.
import { randomUUID } from 'node:crypto';
import { unzipSync } from 'fflate';
import { Hono } from 'hono';
import { textAt } from '../../../../core/plain-data.js';
import type { Gate } from '../../kit/stand-in.js';
import type { AppName } from '../../kit/hosts.js';
import { type Estate, type Resource, SITE } from './estate.js';

const BUILDING = 1;
const FAILED = 3;

/** What runs in the place of the code that is published. */
export interface SiteRunner {
  fetch(request: Request): Promise<Response>;
  restart(name: AppName): Promise<void>;
  remove(name: AppName): Promise<void>;
}

export function appNameOf({ tags }: Resource): AppName {
  return tags?.['azd-service-name'] === 'watchdog' ? 'watchdog' : 'app';
}

/** Why the Functions host could not start from this zip. */
function flawOf(zip: Uint8Array): string | undefined {
  try {
    const files = unzipSync(zip);
    const main = textAt(JSON.parse(Buffer.from(files['package.json'] ?? []).toString() || '{}'), 'main');
    const missing = ['host.json', 'package.json', main ?? 'index.js'].find((name) => !(name in files));
    return missing && `InvalidPackageContentException: the package has no ${missing}`;
  } catch {
    return 'InvalidPackageContentException: the package cannot be read';
  }
}

export class FunctionApps {
  /** Set once the sandbox's own apps have started. */
  runner?: SiteRunner;
  /** What each publication has yet to report. Azure may forget one that worked, so here it always does. */
  private readonly reports = new Map<string, object>();

  constructor(
    private readonly estate: Estate,
    private readonly gate: Gate,
  ) {}

  /** Undefined until a deployment has made it. */
  site(name: AppName): Resource | undefined {
    return this.estate.all(SITE).findLast((site) => appNameOf(site) === name);
  }

  /** From the hosts that Azure gives the apps to their places at `origin`. The first match wins. */
  static routes(origin: string): Record<string, string> {
    return {
      'https://*-watchdog.scm.azurewebsites.net': `${origin}/scm/watchdog`,
      'https://*.scm.azurewebsites.net': `${origin}/scm/app`,
    };
  }

  app(): Hono {
    const base = '/scm/:name{(?:app|watchdog)}/api';
    return new Hono()
      .use(`${base}/*`, async ({ req }, next) => {
        const site = this.site(req.param('name') as AppName);
        if (!site) return new Response(null, { status: 404 });
        const refusal = await this.gate.admit({
          service: 'arm',
          authorization: req.header('authorization'),
          action: `${SITE}/publish/action`,
          scope: site.id,
          write: req.method !== 'GET',
        });
        return refusal ? new Response(null, { status: refusal.status }) : next();
      })
      .post(`${base}/publish`, ({ req }) => this.publish(req.param('name') as AppName, req.raw))
      .get(`${base}/deployments/:id`, ({ req }) => this.report(req.param('id')))
      .all(
        '*',
        ({ req }) => (this.site('app') && this.runner?.fetch(req.raw)) ?? new Response(null, { status: 404 }),
      );
  }

  private async publish(name: AppName, request: Request): Promise<Response> {
    if (request.headers.get('content-type') !== 'application/zip') return new Response(null, { status: 415 });
    const flaw = flawOf(new Uint8Array(await request.arrayBuffer()));
    const id = randomUUID();
    this.reports.set(id, flaw ? { status: FAILED, status_text: flaw } : { status: BUILDING });
    if (!flaw) await this.runner?.restart(name);
    return Response.json(id, { status: 202 });
  }

  private report(id: string): Response {
    const report = this.reports.get(id);
    this.reports.delete(id);
    return report ? Response.json(report) : new Response(null, { status: 404 });
  }
}
