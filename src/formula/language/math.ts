import {
  addDependencies,
  ceilDependencies,
  create,
  divideDependencies,
  floorDependencies,
  hypotDependencies,
  log10Dependencies,
  log2Dependencies,
  logDependencies,
  maxDependencies,
  meanDependencies,
  minDependencies,
  multiplyDependencies,
  roundDependencies,
  stdDependencies,
  subtractDependencies,
  sumDependencies,
  type FactoryFunctionMap,
} from 'mathjs/number';

/** mathjs declares its functions for matrices, units and more. The `number` build has only these shapes. */
type NumberMath = Record<
  'add' | 'subtract' | 'multiply' | 'divide',
  (left: number, right: number) => number
> &
  Record<'ceil' | 'floor' | 'round' | 'log' | 'log2' | 'log10', (value: number) => number> &
  Record<'hypot' | 'max' | 'mean' | 'min' | 'std' | 'sum', (values: number[]) => number>;

const factories = {
  addDependencies,
  ceilDependencies,
  divideDependencies,
  floorDependencies,
  hypotDependencies,
  log10Dependencies,
  log2Dependencies,
  logDependencies,
  maxDependencies,
  meanDependencies,
  minDependencies,
  multiplyDependencies,
  roundDependencies,
  stdDependencies,
  subtractDependencies,
  sumDependencies,
} as FactoryFunctionMap;

/**
 * By default mathjs takes nearly equal numbers as equal. Formulas follow IEEE, so its tolerance is off.
 * It builds each function when it is first read, which is slow: read none while a module loads.
 */
export const math = create(factories, { relTol: Number.MIN_VALUE, absTol: 0 }) as unknown as NumberMath;
