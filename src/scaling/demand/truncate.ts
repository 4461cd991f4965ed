/** Three decimals keep the stored state short, and let a fading weight reach zero. */
export function truncate(weight: number): number {
  return Math.floor(weight * 1000) / 1000;
}
