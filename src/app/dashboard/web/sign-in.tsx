import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { offersEntra, signIn, signInWithEntra } from './common/session.js';
import { Notice } from './ui/parts.js';

export function SignIn({ refusal }: { refusal?: string }): VNode {
  const [credential, setCredential] = useState('');
  const [entra, setEntra] = useState(false);
  useEffect(() => void offersEntra().then(setEntra, () => {}), []);
  const submit = (event: Event): void => {
    event.preventDefault();
    signIn(credential);
  };
  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="icon.svg" alt="" width="44" height="44" />
        <h1>Sign in to poolkeeper</h1>
        {refusal && <Notice tone="bad">{refusal}</Notice>}
        {entra && (
          <button type="button" class="button primary" onClick={signInWithEntra}>
            Sign in with Microsoft Entra
          </button>
        )}
        <label class="field">
          Admin key or Entra token
          <input
            type="password"
            autocomplete="off"
            required
            autofocus
            value={credential}
            onInput={(event) => setCredential(event.currentTarget.value)}
          />
        </label>
        <button class={entra ? 'button' : 'button primary'}>Sign in</button>
        <p class="quiet">It is kept only until this tab is closed.</p>
      </form>
    </main>
  );
}
