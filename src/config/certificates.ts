import { z } from 'zod';
import { VAULT_ADVICE, VAULT_OBJECT_NAME, vaultOrigin } from '../core/vault-address.js';

const MAX_CERTIFICATES = 20;

const vault = z.string().transform((text, context) => {
  const origin = vaultOrigin(text);
  if (!origin) context.addIssue(VAULT_ADVICE);
  return origin ?? text;
});

/** For any resource that takes its certificates from Key Vault. */
export const certificateFields = {
  vault: vault.describe("The vault's URL, such as `https://<name>.vault.azure.net`."),
  name: z
    .string()
    .regex(
      VAULT_OBJECT_NAME,
      "give the certificate's name in the vault: 1 to 127 letters, digits and hyphens",
    )
    .describe("The certificate's name in the vault."),
};

const entry = z.strictObject({
  ...certificateFields,
  variable: z
    .string()
    .regex(/^(?!AZ_BATCH_)[a-z_]\w{0,199}$/i, 'use letters, digits and "_", and do not begin with AZ_BATCH_')
    .optional()
    .describe("The start task's variable for the secret URL. Default: `POOLKEEPER_CERT_<NAME>`."),
});

export type CertificateEntry = z.output<typeof entry>;

export function variableOf({ name, variable }: CertificateEntry): string {
  return variable ?? `POOLKEEPER_CERT_${name.toUpperCase().replaceAll('-', '_')}`;
}

/** The same for every spelling of one certificate. */
export function certificateKey(certificate: { vault: string; name: string }): string {
  return `${certificate.vault}/${certificate.name}`.toLowerCase();
}

function refuseTwins(entries: CertificateEntry[], context: z.RefinementCtx): void {
  const [keys, variables] = [new Set<string>(), new Set<string>()];
  entries.forEach((one, index) => {
    // Windows does not tell variables apart by case.
    const [key, variable] = [certificateKey(one), variableOf(one).toUpperCase()];
    const refuse = (message: string): void => context.addIssue({ code: 'custom', path: [index], message });
    if (keys.has(key)) refuse(`${one.name} is listed twice; keep one of them`);
    else if (variables.has(variable))
      refuse(`another certificate uses the variable ${variableOf(one)}; give this one its own \`variable\``);
    keys.add(key);
    variables.add(variable);
  });
}

export const poolCertificates = z.array(entry).max(MAX_CERTIFICATES).superRefine(refuseTwins);
