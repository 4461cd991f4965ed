// The dashboard's own files. They hold no data, so they need no credential.
import { extname } from 'node:path';
import { Hono } from 'hono';
import { etag } from 'hono/etag';
import type { SignIn } from '../keeper/services.js';
import { type DashboardFile, dashboardFiles } from './bundle.mjs';

/** The Functions host hands us only what is under its route prefix. */
export const DASHBOARD_PATH = '/api/dashboard/';

const MEDIA_TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    ...['script', 'style', 'img', 'connect'].map((kind) => `${kind}-src 'self'`),
    ...['base-uri', 'form-action', 'frame-ancestors'].map((directive) => `${directive} 'none'`),
  ].join('; '),
  'x-content-type-options': 'nosniff',
  // App Service authentication refuses a POST that has its cookie and no Referer.
  'referrer-policy': 'same-origin',
  'cache-control': 'no-cache',
};

/** Serves the dashboard, and leaves every other request to `rest`. */
export function withDashboard(
  rest: (request: Request) => Promise<Response> | Response,
  signIn?: SignIn,
): Hono {
  const app = new Hono();
  let files: Promise<DashboardFile[]> | undefined;
  app.on('GET', ['/api', '/api/', '/api/dashboard'], (context) => context.redirect(DASHBOARD_PATH));
  app.get(`${DASHBOARD_PATH}sign-in.json`, (context) =>
    context.json({ entra: signIn?.appServiceAuth === true }, 200, HEADERS),
  );
  app.get(`${DASHBOARD_PATH}*`, etag(), async (context, next) => {
    const name = context.req.path.slice(DASHBOARD_PATH.length) || 'index.html';
    const file = (await (files ??= dashboardFiles())).find((each) => each.name === name);
    if (!file) return next();
    const type = `${MEDIA_TYPES[extname(name)]}; charset=utf-8`;
    return context.body(file.text, 200, { ...HEADERS, 'content-type': type, etag: `"${file.hash}"` });
  });
  app.all('*', (context) => rest(context.req.raw));
  return app;
}
