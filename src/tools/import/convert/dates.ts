const NAMES = {
  month: new Intl.DateTimeFormat('en-US', { month: 'long', timeZone: 'UTC' }),
  weekday: new Intl.DateTimeFormat('en-US', { weekday: 'long', timeZone: 'UTC' }),
};

const twoWays = (number: number): string[] => [String(number), String(number).padStart(2, '0')];

type Part = 'year' | 'month' | 'day' | 'weekday' | 'hour24' | 'hour12' | 'minute' | 'second';

/** Each part of a time in UTC, from its shortest spelling to its longest, as date patterns ask for them. */
export function dateParts(time: number): Record<Part, string[]> & { half: string } {
  const date = new Date(time);
  const names = (part: 'month' | 'weekday'): string[] => {
    const name = NAMES[part].format(date);
    return [name.slice(0, 3), name];
  };
  const [year, hour] = [date.getUTCFullYear(), date.getUTCHours()];
  return {
    year: [...twoWays(year % 100), String(year), String(year).padStart(4, '0')],
    month: [...twoWays(date.getUTCMonth() + 1), ...names('month')],
    day: twoWays(date.getUTCDate()),
    weekday: names('weekday'),
    hour24: twoWays(hour),
    hour12: twoWays(hour % 12 || 12),
    minute: twoWays(date.getUTCMinutes()),
    second: twoWays(date.getUTCSeconds()),
    half: hour < 12 ? 'AM' : 'PM',
  };
}
