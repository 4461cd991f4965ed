type AsyncMethod = (...args: never[]) => Promise<unknown>;

/** A port that is loaded at its first call, so that a cold start does not pay for SDKs that it never uses. */
export function lazyPort<Port extends Record<keyof Port, AsyncMethod>>(load: () => Promise<Port>): Port {
  let loading: Promise<Port> | undefined;
  const method =
    (name: keyof Port): AsyncMethod =>
    async (...args) =>
      (await (loading ??= load()))[name](...args);
  // With a `then`, the port itself would pass for a promise.
  return new Proxy({} as Port, {
    get: (_, name) => (name === 'then' ? undefined : method(name as keyof Port)),
  });
}
