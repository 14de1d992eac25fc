export function time(milliseconds: number): string {
  if (milliseconds >= 2000) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${milliseconds.toFixed(milliseconds < 10 ? 1 : 0)} ms`;
}

export const memory = (mebibytes: number) => `${mebibytes.toFixed(0)} MiB`;
export const ratio = (value: number, base: number) => `${(value / base).toFixed(1)}x`;
export const count = (value: number) => value.toLocaleString('en-US');

export function printRow(...cells: string[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}

/** Begins a Markdown table, whose rows are printed as they are measured. */
export function printHeading(title: string, method: string, columns: string[]): void {
  console.log(`\n## ${title}\n\n${method}\n`);
  printRow(...columns);
  printRow(...columns.map((_, index) => (index === 0 ? '---' : '---:')));
}
