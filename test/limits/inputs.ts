import { readExample } from '../support/workloads.ts';

export const MEBIBYTE = 1024 * 1024;
export const HEAP_CAP = '--max-old-space-size=256';

export const ENDLESS_LOOP = '{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}';
export const ENDLESS_CUE = 'n: list.Range(0, 500, 1)\nall: [for a in n for b in n for c in n {a}]';

export function lines(count: number, line: (index: number) => string): string {
  return Array.from({ length: count }, (_, index) => line(index)).join('\n');
}

/** Each level of aliases doubles the one before. */
export const ALIAS_BOMB = `a0: &a0 [x]\n${lines(40, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)}\n`;

interface Changes {
  /** The files of the template ConfigMap. */
  files?: Record<string, string>;
  cue?: string;
  format?: string;
}

/** The example engine and Cluster, with parts replaced. */
export function database({ files, cue, format }: Changes = {}): any[] {
  const objects: any[] = [...readExample('database/engine.yaml'), ...readExample('database/cluster.yaml')];
  const [template, , , definition, renderer] = objects;
  Object.assign(template.data, files);
  if (cue) definition.spec.parametersSchema.cue = cue;
  if (format) renderer.spec.configs[0].fileFormatConfig = { format };
  return objects;
}

export function templated(text: string, format?: string): any[] {
  return database({ files: { 'tide.ini': text }, format });
}
