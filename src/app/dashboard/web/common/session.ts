// The credential. It lives in sessionStorage, so it ends with the tab and is sent only to this app.
const STORED_AS = 'poolkeeper.credential';

/** The credential of someone who has signed in through App Service. */
const BY_COOKIE = '';

/** Fired on the window when the credential changes. */
export const SESSION_CHANGED = 'poolkeeper:session';

/** Why the user was last signed out, where they did not ask to be. */
let refusal: string | undefined;

export function session(): { credential: string | null; refusal?: string } {
  return { credential: sessionStorage.getItem(STORED_AS), refusal };
}

export function signIn(credential: string): void {
  sessionStorage.setItem(STORED_AS, credential.trim());
  refusal = undefined;
  dispatchEvent(new Event(SESSION_CHANGED));
}

/** Whether App Service authentication stands before the app. */
export async function offersEntra(): Promise<boolean> {
  return ((await (await fetch('sign-in.json')).json()) as { entra: boolean }).entra;
}

/** Leaves for App Service's own sign-in, which comes back to this page with a cookie. */
export function signInWithEntra(): void {
  sessionStorage.setItem(STORED_AS, BY_COOKIE);
  const back = new URLSearchParams({ post_login_redirect_uri: location.pathname + location.hash });
  location.assign(`/.auth/login/aad?${back}`);
}

function forget(why?: string): void {
  sessionStorage.removeItem(STORED_AS);
  refusal = why;
  dispatchEvent(new Event(SESSION_CHANGED));
}

/** The app has answered 401. Several calls may hear that, and the first says why. */
export function turnedAway(): void {
  const { credential } = session();
  if (credential === null) return;
  forget(
    credential === BY_COOKIE
      ? 'Your sign-in has ended, or was not finished.'
      : 'The app did not accept that key or token.',
  );
}

export function signOut(): void {
  if (session().credential !== BY_COOKIE) return forget();
  // Only App Service can end its cookie, which would otherwise let the next person in.
  sessionStorage.removeItem(STORED_AS);
  location.assign(`/.auth/logout?${new URLSearchParams({ post_logout_redirect_uri: location.pathname })}`);
}

/** Takes the key out of a link that ends in `#key=...`, and so out of the address bar and the history. */
export function takeKeyFromLink(): void {
  if (!location.hash.startsWith('#key=')) return;
  // Keys are often base64, where a plus sign is not a space.
  const key = new URLSearchParams(location.hash.slice(1).replaceAll('+', '%2B')).get('key');
  history.replaceState(null, '', location.pathname);
  signIn(key ?? '');
}

export function credentialHeaders(): Record<string, string> {
  const credential = session().credential?.replace(/[^ -~]/g, '');
  if (!credential) return {};
  const isToken = /^eyJ[\w-]*\.[\w-]+\.[\w-]+$/.test(credential);
  return isToken ? { authorization: `Bearer ${credential}` } : { 'x-functions-key': credential };
}
