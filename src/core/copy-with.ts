/** As `{ ...base, ...changes }`, which Node 20 makes several times slower. For code that runs in every pass. */
export function copyWith<T extends object>(base: T, changes: Partial<T>): T {
  return Object.assign({}, base, changes);
}
