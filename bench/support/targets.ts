/** Prints whether a target is met. A missed one makes the whole run exit with 1. */
export function target(what: string, measured: string, met: boolean): void {
  console.log(`${met ? 'met   ' : 'MISSED'}  ${what}: ${measured}`);
  if (!met) process.exitCode = 1;
}
