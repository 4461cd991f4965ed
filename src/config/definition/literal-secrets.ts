// Guesses at secrets by their form and name: for advice, for imports, and for what a script prints. Unlike `redact`,
// it leaves `token=$TOKEN` alone, because its result may be stored and run.

const SECRET_WORD =
  '(?:password|passwd|passphrase|secret|token|credentials?|connection[_-]?string|sas|signature|' +
  '(?:account|access|api|storage|secret|private|shared|primary|secondary|licen[cs]e|sas|auth)[_-]?key)';
const SECRET_NAME = new RegExp(
  `(?:${SECRET_WORD}|protectedSettings|webhook|(?:^|[_.-])(?:key|pass|pwd?|pat))$`,
  'i',
);

const ASSIGNED = `(?:password|passwd|pwd|secret|token|signature|\\bsig|\\bpass|_key|(?:account|access|api)-?key)`;
const VALUE = String.raw`(?:"[^"$%][^"]*"|'[^'$%][^']*'|\\"[^"$%][^"]*"|[^\s"'\\$%&;,<>/=-][^\s"'&;,<>]*)`;

/** Each has the text before the secret as its first group. */
const SECRETS = [
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(?:-----END [A-Z ]{0,20}PRIVATE KEY-----|$)/g,
  /((?:[?&;]|%26|\\u0026|^)sig(?:=|%3D))(?![$<])[^\s&"'<>]+/gi,
  /(:\/\/[^\s/:@]{1,256}:)(?!\$)[^\s/@<]{1,512}(?=@)/g,
  /(\bBearer )[\w.~+/=-]{16,}/gi,
  /((?:[?&]|\\u0026)code=)(?![$<])[^\s&"'<>]{16,}/gi,
  // A storage account's key, wherever it stands.
  /(^|[^A-Za-z\d+/])[A-Za-z\d+/]{86}==/g,
  new RegExp(`(${ASSIGNED}=)${VALUE}`, 'gi'),
  new RegExp(`((?:^|\\s)--?[\\w-]{0,30}?${SECRET_WORD} {1,5})${VALUE}`, 'gi'),
  new RegExp(`(\\b(?:login|sshpass)\\b[^\\n;&|]{0,200}? -p {1,5})${VALUE}`, 'g'),
];

/** Whether a variable or setting of this name is likely to hold a secret. `KEY_VAULT_URL` is not. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name.slice(-64));
}

export function withoutSecrets(text: string, replacement: string): string {
  return SECRETS.reduce(
    (rest, secret) => rest.replace(secret, (_, before: string) => before + replacement),
    text,
  );
}
