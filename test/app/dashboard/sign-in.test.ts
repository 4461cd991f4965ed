import type { Page } from 'playwright-core';
import { expect, it, onTestFinished } from 'vitest';
import { behindAppService } from '../../support/app-service-auth.js';
import { describeWithBrowser } from '../../support/browser.js';
import { Rig, rigWith } from '../../support/rig.js';
import { APP_SERVICE_SIGN_IN } from '../../support/sign-in.js';

const button = (page: Pick<Page, 'getByRole'>, name: string) =>
  page.getByRole('button', { name, exact: true });
const ENTRA = 'Sign in with Microsoft Entra';

it('offers Entra only behind App Service authentication', async () => {
  const offered = async ({ app }: Rig) =>
    (await app.fetch(new Request('http://localhost/api/dashboard/sign-in.json'))).json();
  expect(await offered(new Rig())).toEqual({ entra: false });
  expect(await offered(new Rig({ services: () => APP_SERVICE_SIGN_IN }))).toEqual({ entra: true });
});

describeWithBrowser('signing in through App Service', (browser) => {
  /** Follows a link to the pool's page, and signs in from there. */
  async function signIn(name: string) {
    const rig = await rigWith(
      { pools: { render: { scale: { max: 5 } } } },
      { services: () => APP_SERVICE_SIGN_IN },
    );
    await rig.tick();
    const roles = { olga: 'Operator', rita: 'Reader', nadia: 'Other' };
    const { url, sessions } = await behindAppService(rig.app.fetch, roles);
    const page = await browser().newPage({ reducedMotion: 'reduce' });
    onTestFinished(() => page.close());
    await page.goto(`${url}/api/dashboard/#/pools/main/render`);
    await button(page, ENTRA).click();
    await page.getByRole('link', { name }).click();
    return { rig, page, sessions };
  }

  it('lets an operator act under their own name, and ends the cookie on signing out', async () => {
    const { rig, page, sessions } = await signIn('olga');
    await button(page, 'Pause').click();
    await button(page.getByRole('dialog'), 'Pause').click();
    await button(page, 'Resume').waitFor();
    expect((await rig.status('render')).pause.by).toBe('olga');
    await button(page, 'Sign out').click();
    await button(page, ENTRA).waitFor();
    expect(sessions.size).toBe(0);
  });

  it('lets a reader look and not act, and says when the sign-in has ended', async () => {
    const { page, sessions } = await signIn('rita');
    await page.getByRole('region', { name: 'Nodes', exact: true }).waitFor();
    expect(await button(page, 'Pause').and(page.locator(':enabled')).count()).toBe(0);
    const refusal = await page.evaluate(async () => {
      const init = { method: 'POST', headers: { 'x-requested-with': 'test' } };
      return (await fetch('/api/v1/pools/render/pause', init)).json();
    });
    expect(refusal).toMatchObject({ status: 403, detail: expect.stringContaining('Operator, which rita') });
    sessions.clear();
    await page.reload();
    await page.getByText('Your sign-in has ended').waitFor();
  });

  it('tells someone with no role which one to ask for', async () => {
    const { page } = await signIn('nadia');
    await page.getByText('Reader or Operator, which nadia does not have').first().waitFor();
  });
});
