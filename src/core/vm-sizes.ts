// The common VM sizes, with their memory and list price, for commands that do not ask Azure.
import type { RegionPrices } from './money.js';

export interface ListedVmSize {
  /** In lower case. */
  name: string;
  family: string;
  cores: number;
  memoryGiB: number;
  /** US dollars an hour, on the terms of `LIST_PRICE_TERMS`. */
  price?: number;
}

export const LIST_PRICE_TERMS = 'Linux, East US, 2023 to June 2026';

const UP_TO_64 = [2, 4, 8, 16, 32, 48, 64];
const UP_TO_96 = [...UP_TO_64, 96];

/**
 * `#` stands for the number of cores, and memory and price grow with it. Prices are pay as you go, from
 * Azure/karpenter-provider-azure.
 */
const SERIES: [pattern: string, family: string, cores: number[], gibPerCore: number, corePrice?: number][] = [
  ['a#_v2', 'av2', [1, 2, 4, 8], 2],
  ['d#_v2', 'dv2', [1, 2], 3.5, 0.073],
  ['d#_v3', 'dv3', UP_TO_64, 4, 0.048],
  ['d#s_v3', 'dsv3', UP_TO_64, 4, 0.048],
  ['d#s_v4', 'dsv4', UP_TO_64, 4, 0.048],
  ['d#d_v4', 'ddv4', UP_TO_64, 4, 0.0565],
  ['d#ds_v4', 'ddsv4', UP_TO_64, 4, 0.0565],
  ['d#s_v5', 'dsv5', UP_TO_96, 4, 0.048],
  ['d#d_v5', 'ddv5', UP_TO_96, 4, 0.0565],
  ['d#ds_v5', 'ddsv5', UP_TO_96, 4, 0.0565],
  ['d#as_v5', 'dasv5', UP_TO_96, 4, 0.043],
  ['d#ads_v5', 'dadsv5', UP_TO_96, 4, 0.0515],
  ['d#as_v4', 'dasv4', UP_TO_96, 4, 0.048],
  ['e#_v3', 'ev3', UP_TO_64, 8, 0.063],
  ['e#s_v4', 'esv4', UP_TO_64, 8, 0.063],
  ['e#as_v4', 'easv4', UP_TO_96, 8, 0.063],
  ['e#s_v3', 'esv3', UP_TO_64, 8, 0.063],
  ['e#d_v4', 'edv4', UP_TO_64, 8, 0.072],
  ['e#ds_v4', 'edsv4', UP_TO_64, 8, 0.072],
  ['e#s_v5', 'esv5', UP_TO_96, 8, 0.063],
  ['e#d_v5', 'edv5', UP_TO_96, 8, 0.072],
  ['e#ds_v5', 'edsv5', UP_TO_96, 8, 0.072],
  ['e#as_v5', 'easv5', UP_TO_96, 8, 0.0565],
  ['e#ads_v5', 'eadsv5', UP_TO_96, 8, 0.0655],
  ['f#s_v2', 'fsv2', [...UP_TO_64, 72], 2, 0.0423],
  ['l#s_v3', 'lsv3', [8, 16, 32, 48, 64, 80], 8, 0.087],
  ['hb#rs_v3', 'hbv3', [120], 448 / 120, 0.03],
  ['nc#s_v3', 'ncsv3', [6, 12, 24], 112 / 6, 0.51],
];

/** The largest of the E series have less memory for each core than the rest, and the v3 costs less for it. */
const SHORT_OF_MEMORY: [names: RegExp, gib: number, price?: number][] = [
  [/_e64s?_v3$/, 432, 3.629],
  [/_e64d?s?_v4$/, 504],
  [/_e96/, 672],
];

export const VM_SIZES: readonly ListedVmSize[] = SERIES.flatMap(
  ([pattern, family, sizes, gibPerCore, corePrice]) =>
    sizes.map((cores) => {
      const name = `standard_${pattern.replace('#', String(cores))}`;
      const [, short, ownPrice] = SHORT_OF_MEMORY.find(([names]) => names.test(name)) ?? [];
      const memoryGiB = short ?? Number((cores * gibPerCore).toFixed(1));
      const price = ownPrice ?? (corePrice && Number((cores * corePrice).toFixed(3)));
      return { name, family: `standard${family}family`, cores, memoryGiB, price };
    }),
);

const BY_NAME = new Map(VM_SIZES.map((size) => [size.name, size]));

export function listedVmSize(name: string): ListedVmSize | undefined {
  return BY_NAME.get(name.toLowerCase());
}

/** The table as a price list. It knows neither Spot nor Windows. */
export const OFFLINE_PRICES: RegionPrices = Object.fromEntries(
  VM_SIZES.map(({ name, price }) => [name, { linux: { dedicated: price } }]),
);
