/**
 * Counts a YAML text's entries as it is scanned, and again for each alias to them. It never counts too many,
 * so a text that it puts past the limit need not be parsed.
 */
export class Expansion {
  values = 0;
  private readonly sizes = new Map<string, number>();
  private readonly open: { name: string; depth: number; from: number }[] = [];

  /** `depth` is that of the anchor itself. One on a scalar adds nothing. */
  anchor(name: string, depth: number, onCollection: boolean): void {
    this.sizes.delete(name);
    if (onCollection) this.open.push({ name, depth, from: this.values });
  }

  /** A key or a list item. */
  entry(depth: number): void {
    this.returnTo(depth);
    this.values++;
  }

  alias(name: string): void {
    this.values += this.sizes.get(name) ?? 0;
  }

  returnTo(depth: number): void {
    for (let last; (last = this.open.at(-1)) && last.depth >= depth; this.open.pop())
      this.sizes.set(last.name, this.values - last.from);
  }
}
