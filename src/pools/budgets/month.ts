/** The start of the calendar month, in UTC, that is `offset` months from the one with `time` in it. */
export function monthStart(time: number, offset = 0): number {
  const date = new Date(time);
  return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + offset);
}
