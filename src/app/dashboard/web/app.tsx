import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { AdvicePage } from './advice/page.js';
import { type Place, placeOf } from './common/place.js';
import { session, SESSION_CHANGED, signOut } from './common/session.js';
import { isDark, THEME_CHANGED, toggleTheme } from './common/theme.js';
import { CostsPage } from './costs/page.js';
import { FleetPage } from './fleet/page.js';
import { PoolPage } from './pool/page.js';
import { SavingsPage } from './savings/page.js';
import { SignIn } from './sign-in.js';
import { Actions } from './ui/actions.js';
import { Icon } from './ui/icon.js';
import { useOnEvent } from './ui/on-event.js';

const SECTIONS = { fleet: 'Fleet', costs: 'Costs', savings: 'Savings', advice: 'Advice' };

function TopBar({ place }: { place: Place }): VNode {
  const dark = useOnEvent(THEME_CHANGED, isDark);
  const section = place.page === 'pool' ? 'fleet' : place.page;
  return (
    <header class="top">
      <div class="top-inner">
        <a class="brand" href="#/" aria-label="poolkeeper">
          <img src="icon.svg" alt="" width="26" height="26" />
          <span>poolkeeper</span>
        </a>
        <nav aria-label="Main">
          {Object.entries(SECTIONS).map(([page, name]) => (
            <a
              key={page}
              href={page === 'fleet' ? '#/' : `#/${page}`}
              aria-current={page === section ? 'page' : undefined}
            >
              {name}
            </a>
          ))}
        </nav>
        <button
          class="icon-button"
          aria-label="Dark mode"
          title="Dark mode"
          aria-pressed={dark}
          onClick={toggleTheme}
        >
          <Icon name={dark ? 'sun' : 'moon'} />
        </button>
        <button class="icon-button" aria-label="Sign out" title="Sign out" onClick={() => signOut()}>
          <Icon name="exit" />
        </button>
      </div>
    </header>
  );
}

export function App(): VNode {
  const { credential, refusal } = useOnEvent(SESSION_CHANGED, session);
  const place = useOnEvent('hashchange', () => placeOf(location.hash));
  const title = place.page === 'pool' ? place.pool.id : SECTIONS[place.page];
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · poolkeeper`;
    // As on loading a page, the keyboard and the screen reader start from the top of the new content.
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [title]);

  if (credential === null) return <SignIn refusal={refusal} />;
  return (
    <Actions key={credential}>
      <TopBar place={place} />
      <main ref={main} tabIndex={-1}>
        {place.page === 'fleet' && <FleetPage />}
        {place.page === 'costs' && <CostsPage />}
        {place.page === 'savings' && <SavingsPage />}
        {place.page === 'advice' && <AdvicePage />}
        {place.page === 'pool' && (
          <PoolPage key={`${place.pool.account}/${place.pool.id}`} name={place.pool} tab={place.tab} />
        )}
      </main>
    </Actions>
  );
}
