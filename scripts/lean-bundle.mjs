// esbuild plugins that keep unused code out of the app and the command line, since each start would parse it.

/** `z.locales` holds zod's messages in some fifty languages. */
const englishOnly = {
  name: 'english-only',
  setup(bundler) {
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js';",
    }));
  },
};

/**
 * The Batch SDK's own transport never runs: src/azure/batch/client.ts gives it the newer SDKs' one.
 * It also loads `punycode`, for which Node 22 prints a warning.
 */
const noLegacyTransport = {
  name: 'no-legacy-transport',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node-fetch|form-data|tunnel)$/ }, ({ path, importer }) =>
      importer.includes('ms-rest-js') ? { path, namespace: 'left-out' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'left-out' }, ({ path }) => ({
      contents: `module.exports = function () { throw new Error('${path} is left out of the bundle.'); };`,
    }));
  },
};

/** The SDKs ship as both kinds of module. Where one is imported and also required, it would be bundled twice. */
const oneCopyOfEachSdk = {
  name: 'one-copy-of-each-sdk',
  setup(bundler) {
    bundler.onResolve({ filter: /^@(azure|typespec)\// }, ({ path, kind, resolveDir }) =>
      kind === 'require-call' ? bundler.resolve(path, { kind: 'import-statement', resolveDir }) : undefined,
    );
  },
};

export const LEAN_PLUGINS = [englishOnly, noLegacyTransport, oneCopyOfEachSdk];
