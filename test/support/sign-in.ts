/** Services of an app that stands behind App Service authentication. */
export const APP_SERVICE_SIGN_IN = { signIn: { appServiceAuth: true } };

/** The headers with which such an app gets a person's request. */
export function signedInAs(role: string, name: string) {
  const claims = [
    { typ: 'preferred_username', val: name },
    { typ: 'roles', val: role },
  ];
  return {
    'x-functions-key': '',
    'x-requested-with': 'test',
    'x-ms-client-principal': btoa(JSON.stringify({ auth_typ: 'aad', claims })),
  };
}
