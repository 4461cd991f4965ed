import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { signIn } from './common/session.js';
import { Notice } from './ui/parts.js';

/** `autofocus` works only once in a page's life, and so not after a wrong key. */
const focus = (field: HTMLInputElement | null): void => field?.focus();

export function SignIn({ refusal }: { refusal?: string }): VNode {
  const [credential, setCredential] = useState('');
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
        <label class="field">
          Admin key or Entra token
          <input
            type="password"
            autocomplete="off"
            required
            ref={focus}
            value={credential}
            onInput={(event) => setCredential(event.currentTarget.value)}
          />
        </label>
        <button class="button primary">Sign in</button>
        <p class="quiet">It is kept only until this tab is closed.</p>
        <button type="button" class="link" onClick={() => signIn('')}>
          I am signed in through App Service
        </button>
      </form>
    </main>
  );
}
