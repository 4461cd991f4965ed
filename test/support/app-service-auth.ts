import { randomUUID } from 'node:crypto';
import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { onTestFinished } from 'vitest';
import { serve } from '../../src/tools/sandbox/kit/serve.js';
import { signedInAs } from './sign-in.js';

const COOKIE = 'AppServiceAuthSession';

/**
 * App Service authentication before an app, letting anonymous requests through as the template has it. Entra is
 * a page on another origin, with a link for each person in `roles`.
 */
export async function behindAppService(
  app: (request: Request) => Promise<Response>,
  roles: Record<string, string>,
) {
  const sessions = new Map<string, string>();
  const entra = await serve(
    new Hono()
      .get('/authorize', (context) => {
        const links = Object.keys(roles).map((name) => {
          const query = new URLSearchParams({ name, state: context.req.query('state') });
          return `<a href="${front.url}/.auth/login/aad/callback?${query}">${name}</a>`;
        });
        return context.html(links.join(' '));
      })
      .all('*', (context) => context.body(null, 204)),
  );
  /** App Service sends nobody on to another site. */
  const local = (path = '/.auth/login/done') => (/^\/(?!\/)/.test(path) ? path : '/.auth/login/done');
  const front = await serve(
    new Hono()
      .get('/.auth/login/aad', (context) => {
        const state = local(context.req.query('post_login_redirect_uri'));
        return context.redirect(`${entra.url}/authorize?${new URLSearchParams({ state })}`);
      })
      .get('/.auth/login/aad/callback', (context) => {
        const session = randomUUID();
        sessions.set(session, context.req.query('name'));
        setCookie(context, COOKIE, session, { httpOnly: true, path: '/' });
        return context.redirect(local(context.req.query('state')));
      })
      .get('/.auth/logout', (context) => {
        sessions.delete(deleteCookie(context, COOKIE, { path: '/' }));
        return context.redirect(local(context.req.query('post_logout_redirect_uri')));
      })
      .all('*', (context) => {
        const name = sessions.get(getCookie(context, COOKIE));
        const { headers } = context.req.raw;
        headers.delete('x-ms-client-principal');
        if (name) {
          const fromHere = headers.get('referer')?.startsWith(`${front.url}/`);
          if (context.req.method === 'POST' && !fromHere)
            return context.text('Cross-site request forgery', 403);
          headers.set('x-ms-client-principal', signedInAs(roles[name], name)['x-ms-client-principal']);
        }
        return app(context.req.raw);
      }),
  );
  onTestFinished(async () => void (await Promise.all([front.close(), entra.close()])));
  return { url: front.url, sessions };
}
