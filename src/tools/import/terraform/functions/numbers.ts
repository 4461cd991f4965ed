// Terraform's functions of numbers and of addresses.
import { asInteger, asList, asNumber, asText, fail } from '../../convert/conversions.js';
import { Network } from '../../convert/network.js';
import { type Operations, sequence } from '../../convert/operations.js';

function range(...values: unknown[]): number[] {
  const [start = 0, end = 0, given] = values.length === 1 ? [0, asNumber(values[0])] : values.map(asNumber);
  const step = given ?? (end < start ? -1 : 1);
  if (step === 0 || (end - start) / step < 0) fail('needs a step that leads to its end');
  return sequence(start, Math.ceil((end - start) / step), step);
}

const DIGITS = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function parseInteger(value: unknown, radix: unknown): number {
  const base = asInteger(radix);
  const text = base > 36 ? asText(value) : asText(value).toLowerCase();
  const digits = [...text.replace(/^[-+]/, '')].map((digit) => DIGITS.slice(0, base).indexOf(digit));
  if (base < 2 || base > 62 || !digits.length || digits.includes(-1))
    fail('needs a whole number in its base');
  return digits.reduce((sum, digit) => sum * base + digit, 0) * (text.startsWith('-') ? -1 : 1);
}

/** Each begins at the first boundary of its own size after the one before. */
function subnets(prefix: unknown, ...widths: unknown[]): string[] {
  const network = Network.of(prefix);
  let used = 0n;
  return widths.map((width) => {
    const length = network.prefix + asInteger(width);
    const { size } = network.subnet(length, 0);
    const index = (used + size - 1n) / size;
    used = (index + 1n) * size;
    return String(network.subnet(length, index));
  });
}

export const NUMBERS: Operations = {
  min: (...numbers) => asNumber(Math.min(...numbers.map(asNumber))),
  max: (...numbers) => asNumber(Math.max(...numbers.map(asNumber))),
  abs: (number) => Math.abs(asNumber(number)),
  ceil: (number) => Math.ceil(asNumber(number)),
  floor: (number) => Math.floor(asNumber(number)),
  signum: (number) => Math.sign(asNumber(number)),
  pow: (base, exponent) => asNumber(base) ** asNumber(exponent),
  log: (number, base) => Math.log(asNumber(number)) / Math.log(asNumber(base)),
  sum: (list) =>
    asList(list).length
      ? asList(list).reduce<number>((total, item) => total + asNumber(item), 0)
      : fail('needs at least one number'),
  parseint: parseInteger,
  range,
  cidrhost: (prefix, index) => Network.of(prefix).address(asInteger(index)),
  cidrnetmask: (prefix) => Network.of(prefix).mask,
  cidrsubnet(prefix, width, index) {
    const network = Network.of(prefix);
    return String(network.subnet(network.prefix + asInteger(width), asInteger(index)));
  },
  cidrsubnets: subnets,
};
