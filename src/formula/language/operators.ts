import type { Arithmetic, BinaryOperator, Comparison, UnaryOperator } from '../syntax/ast.js';
import { math } from './math.js';
import { divideInterval, interval, multiplyInterval, timestamp } from './time.js';
import { badValue, type Time, type Type, type Value } from './values.js';

interface Values {
  double: number;
  string: string;
  doubleVec: number[];
  timestamp: Time;
  timeinterval: Time;
}

/** One row of the operator table. The checker reads the types, and the interpreter applies it. */
interface BinaryRule {
  left: Type;
  right: Type;
  result: Type;
  apply(left: Value, right: Value): Value;
}

function rule<L extends Type, R extends Type, T extends Type>(
  [left, right, result]: [L, R, T],
  apply: (left: Values[L], right: Values[R]) => Values[T],
): BinaryRule {
  return { left, right, result, apply: apply as BinaryRule['apply'] };
}

function arithmetic(operation: (left: number, right: number) => number): BinaryRule[] {
  return [
    rule(['double', 'double', 'double'], operation),
    rule(['doubleVec', 'double', 'doubleVec'], (left, right) => left.map((item) => operation(item, right))),
    rule(['doubleVec', 'doubleVec', 'doubleVec'], (left, right) => {
      if (left.length !== right.length) {
        throw badValue(`The vectors differ in length: ${left.length} and ${right.length}.`);
      }
      return left.map((item, index) => operation(item, right[index] ?? NaN));
    }),
  ];
}

function comparison(holds: <T extends number | string | bigint>(left: T, right: T) => boolean): BinaryRule[] {
  const ofTimes = (left: Time, right: Time): number => Number(holds(left.ticks, right.ticks));
  return [
    rule(['double', 'double', 'double'], (left, right) => Number(holds(left, right))),
    rule(['string', 'string', 'double'], (left, right) => Number(holds(left, right))),
    rule(['timestamp', 'timestamp', 'double'], ofTimes),
    rule(['timeinterval', 'timeinterval', 'double'], ofTimes),
  ];
}

const ARITHMETIC: Record<Arithmetic, BinaryRule[]> = {
  '+': [
    ...arithmetic((left, right) => math.add(left, right)),
    rule(['timeinterval', 'timeinterval', 'timeinterval'], (a, b) => interval(a.ticks + b.ticks)),
    rule(['timeinterval', 'timestamp', 'timestamp'], (a, b) => timestamp(a.ticks + b.ticks)),
    rule(['timestamp', 'timeinterval', 'timestamp'], (a, b) => timestamp(a.ticks + b.ticks)),
  ],
  '-': [
    ...arithmetic((left, right) => math.subtract(left, right)),
    rule(['timeinterval', 'timeinterval', 'timeinterval'], (a, b) => interval(a.ticks - b.ticks)),
    rule(['timestamp', 'timestamp', 'timeinterval'], (a, b) => interval(a.ticks - b.ticks)),
  ],
  '*': [
    ...arithmetic((left, right) => math.multiply(left, right)),
    rule(['timeinterval', 'double', 'timeinterval'], multiplyInterval),
    rule(['double', 'timeinterval', 'timeinterval'], (factor, length) => multiplyInterval(length, factor)),
  ],
  '/': [
    ...arithmetic((left, right) => math.divide(left, right)),
    rule(['timeinterval', 'double', 'timeinterval'], divideInterval),
  ],
};

const COMPARISONS: Record<Comparison, BinaryRule[]> = {
  '<': comparison((a, b) => a < b),
  '<=': comparison((a, b) => a <= b),
  '>': comparison((a, b) => a > b),
  '>=': comparison((a, b) => a >= b),
  '==': comparison((a, b) => a === b),
  '!=': comparison((a, b) => a !== b),
};

const BINARY: Record<BinaryOperator, BinaryRule[]> = {
  ...ARITHMETIC,
  ...COMPARISONS,
  '&&': [rule(['double', 'double', 'double'], (a, b) => Number(a !== 0 && b !== 0))],
  '||': [rule(['double', 'double', 'double'], (a, b) => Number(a !== 0 || b !== 0))],
};

export function binaryRule(operator: BinaryOperator, left: Type, right: Type): BinaryRule | undefined {
  return BINARY[operator].find((row) => row.left === left && row.right === right);
}

/** The answer of `&&` or `||` where its left side settles it, so that the right side does not run. */
export function shortCircuit(operator: BinaryOperator, left: Value): number | undefined {
  if (operator === '&&') return left === 0 ? 0 : undefined;
  return operator === '||' && typeof left === 'number' && left !== 0 ? 1 : undefined;
}

/** Each gives the type that it takes. */
const UNARY: Record<UnaryOperator, Partial<Record<Type, (operand: Value) => Value>>> = {
  '-': {
    double: (operand) => -(operand as number),
    timeinterval: (operand) => interval(-(operand as Time).ticks),
  },
  '!': { double: (operand) => Number(operand === 0) },
};

export function unaryRule(operator: UnaryOperator, operand: Type): ((operand: Value) => Value) | undefined {
  return UNARY[operator][operand];
}
