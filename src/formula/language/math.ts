// Formulas' arithmetic. Only the functions named here are bundled: all of mathjs takes over a second to load.
import * as mathjs from 'mathjs/number';

/** mathjs declares its functions for matrices, units and more. The `number` build has only these shapes. */
type NumberMath = Record<
  'add' | 'subtract' | 'multiply' | 'divide',
  (left: number, right: number) => number
> &
  Record<'ceil' | 'floor' | 'round' | 'log' | 'log2' | 'log10', (value: number) => number> &
  Record<'hypot' | 'max' | 'mean' | 'min' | 'std' | 'sum', (values: number[]) => number>;

const factories = {
  add: mathjs.addDependencies,
  ceil: mathjs.ceilDependencies,
  divide: mathjs.divideDependencies,
  floor: mathjs.floorDependencies,
  hypot: mathjs.hypotDependencies,
  log: mathjs.logDependencies,
  log10: mathjs.log10Dependencies,
  log2: mathjs.log2Dependencies,
  max: mathjs.maxDependencies,
  mean: mathjs.meanDependencies,
  min: mathjs.minDependencies,
  multiply: mathjs.multiplyDependencies,
  round: mathjs.roundDependencies,
  std: mathjs.stdDependencies,
  subtract: mathjs.subtractDependencies,
  sum: mathjs.sumDependencies,
} as mathjs.FactoryFunctionMap;

/**
 * By default mathjs takes nearly equal numbers as equal. Formulas follow IEEE, so its tolerance is off.
 * It builds each function when it is first read, which is slow: read none while a module loads.
 */
export const math = mathjs.create(factories, {
  relTol: Number.MIN_VALUE,
  absTol: 0,
}) as unknown as NumberMath;
