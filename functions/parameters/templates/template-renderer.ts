import { within } from '../../../shared/data/errors.ts';
import { renderTemplate } from '../../../shared/go-template/index.ts';
import { withBudget } from '../../../shared/go-template/limits.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { describeObject } from '../../../shared/kube/objects.ts';
import { ComponentScope, repeatable, type Subject } from '../../../shared/kubeblocks/component/scope.ts';
import type { FunctionContext } from '../../../shared/pipeline/function.ts';
import { FetchedObjects } from './fetched-objects.ts';
import { libraryFunctions } from './library-functions.ts';
import { podFunctions } from './pod-functions.ts';
import { templateValues } from './values.ts';

/** Renders config templates for one component, in one pass. The same inputs always give the same files. */
export class TemplateRenderer {
  /** The tags of everything that was read or found missing, even if a render failed. */
  readonly inputs: Set<string>;
  readonly #scope: ComponentScope;
  readonly #objects: FetchedObjects;

  constructor(context: FunctionContext, subject: Subject) {
    this.#scope = new ComponentScope(context, subject);
    this.#objects = new FetchedObjects(this.#scope);
    this.inputs = this.#scope.inputs;
  }

  /** Throws `Waiting` for an object that is missing, and an InputError for a mistake. */
  async render(template: ConfigMap, origin: 'definition' | 'tenant'): Promise<Record<string, string>> {
    const [scope, objects] = [this.#scope, this.#objects];
    const { root, podSpec } = await scope.once('template-values', () => templateValues(scope));
    const pod = podFunctions({ subject: scope.subject, objects, containers: podSpec.containers });
    const renderFile = (file: string, text: string) => {
      const functions = { ...pod, ...libraryFunctions(scope, objects, { text, trusted: origin === 'definition' }) };
      const options = { functions, ...repeatable(scope.subject, `${template.metadata.name} ${file}`) };
      return within(describeObject(CONFIG_MAP, template.metadata), () => renderTemplate(file, text, root, options));
    };
    const renderAll = () => Object.entries(template.data ?? {}).map(([file, text]) => [file, renderFile(file, text)]);
    // The files share one budget, or a ConfigMap of many small ones could take minutes and gigabytes.
    return Object.fromEntries(await objects.run(() => withBudget(renderAll)));
  }
}
