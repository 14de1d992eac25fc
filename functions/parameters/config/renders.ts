import { parseConfig } from '../../../shared/config-files/index.ts';
import { InputError, UnsupportedError, within } from '../../../shared/data/errors.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { describeObject, type ObjectRef, objectId } from '../../../shared/kube/objects.ts';
import { checkName, type Subject } from '../../../shared/kubeblocks/component/scope.ts';
import type { Files } from '../../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { CustomTemplate, Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { checkReachable } from '../../../shared/kubeblocks/tenancy.ts';
import type { FunctionContext } from '../../../shared/pipeline/function.ts';
import { lastingOutcomeOf, Waiting } from '../../../shared/pipeline/outcome.ts';
import { TemplateRenderer } from '../templates/template-renderer.ts';
import type { Sources } from './baseline.ts';
import { combineTemplates } from './custom-template.ts';
import { checkAuthored } from './overrides.ts';
import { checkedSize } from './size.ts';

/** One component's renders in one pass, as it is now and as it was. Each is made once. */
export class Renders {
  readonly subject: Subject;
  readonly #context: FunctionContext;
  readonly #renderers = new Map<Subject, { renderer: TemplateRenderer; done: Map<ConfigMap, Promise<Files>> }>();
  readonly #inputs = new Set<string>();

  constructor(context: FunctionContext, subject: Subject) {
    this.#context = context;
    this.subject = subject;
  }

  /** The tags of what the present state's renders depend on. */
  get inputs(): string[] {
    return [...this.#inputs, ...(this.#renderers.get(this.subject)?.renderer.inputs ?? [])];
  }

  dependOn(tag: string): void {
    this.#inputs.add(tag);
  }

  /** The base template is the ComponentDefinition's, whatever an item says, since a tenant can edit items. */
  async sources(item: Item): Promise<Sources> {
    const [base, custom] = await Promise.all([this.baseOf(item), this.customOf(item)]);
    return { base, custom };
  }

  async baseOf({ name }: Item): Promise<ConfigMap> {
    const { metadata, spec } = this.subject.componentDefinition;
    const { template, namespace = 'default' } = spec.configs?.find((config) => config.name === name) ?? {};
    if (!template) throw new InputError(`ComponentDefinition ${metadata.name} names no template ConfigMap for ${name}`);
    return this.#template({ namespace, name: template });
  }

  async customOf({ userConfigTemplates: custom }: Item): Promise<ConfigMap | undefined> {
    return custom && this.#template(this.#customRef(custom));
  }

  /**
   * Nothing would ever end a request that waited for a misspelt name, so it is refused. That takes the server's word:
   * the template may have been written a moment before the request.
   */
  async confirmCustom(custom: CustomTemplate): Promise<void> {
    const ref = this.#customRef(custom);
    if (!(await this.#context.kube.fresh(CONFIG_MAP, ref))) throw new InputError(absenceOf(ref));
  }

  /** What the templates make, before any override. */
  async files(rules: TemplateRules, { base, custom }: Sources, item: Item, subject = this.subject): Promise<Files> {
    const baseFiles = await this.#renderBase(subject, base, item);
    if (!custom) return baseFiles;
    const customFiles = await this.#render(subject, custom, 'tenant');
    return within(`custom template ${describeObject(CONFIG_MAP, custom.metadata)}`, () =>
      combineTemplates(rules, baseFiles, customFiles, item.userConfigTemplates?.policy),
    );
  }

  /** Like `files`, for a render that is about to be written. */
  async checkedFiles(rules: TemplateRules, sources: Sources, item: Item, subject = this.subject): Promise<Files> {
    const files = await this.files(rules, sources, item, subject);
    const { base, custom } = sources;
    const baseFiles = await this.#renderBase(subject, base, item);
    within(describeObject(CONFIG_MAP, (custom ?? base).metadata), () => {
      checkRendered(rules, files);
      if (custom) checkAuthored(rules, baseFiles, files, false);
    });
    return files;
  }

  #customRef({ templateRef: name, namespace = 'default' }: CustomTemplate): ObjectRef {
    const ref = { namespace, name };
    checkName(CONFIG_MAP, ref);
    checkReachable(`custom template ${name}`, namespace, this.subject.id.namespace, this.#context.environment);
    this.dependOn(objectId(CONFIG_MAP, ref));
    return ref;
  }

  /** A baseline's copy lies where a tenant can edit it, so it may name only libraries that the present template does. */
  async #renderBase(subject: Subject, base: ConfigMap, item: Item): Promise<Files> {
    const present = await this.baseOf(item).catch((error) => void lastingOutcomeOf(error));
    const vouched = new Set(base === present ? [] : dottedNamesIn(present));
    const isVouched = base === present || dottedNamesIn(base).every((name) => vouched.has(name));
    return this.#render(subject, base, isVouched ? 'definition' : 'tenant');
  }

  async #template(ref: ObjectRef): Promise<ConfigMap> {
    const template = await this.#context.kube.get(CONFIG_MAP, ref);
    if (!template) throw new Waiting(absenceOf(ref));
    return template;
  }

  #render(subject: Subject, template: ConfigMap, origin: 'definition' | 'tenant'): Promise<Files> {
    const entry = this.#renderers.get(subject) ?? {
      renderer: new TemplateRenderer(this.#context, subject),
      done: new Map(),
    };
    const render = async () => {
      const rendered = await entry.renderer.render(template, origin);
      // Checked before anything parses it, which is where a huge file would cost.
      within(describeObject(CONFIG_MAP, template.metadata), () => checkedSize(rendered));
      return rendered;
    };
    const files = entry.done.get(template) ?? render();
    entry.done.set(template, files);
    this.#renderers.set(subject, entry);
    return files;
  }
}

function absenceOf(ref: ObjectRef): string {
  return `template ${describeObject(CONFIG_MAP, ref)} does not exist`;
}

/** The string literals that could name a library. */
function dottedNamesIn(template: ConfigMap | undefined): string[] {
  return Object.values(template?.data ?? {}).flatMap((text) => text.match(/"[a-z0-9-]+\.[a-z0-9.-]+(?=")/g) ?? []);
}

function checkRendered(rules: TemplateRules, files: Files): void {
  for (const [file, text] of Object.entries(files)) {
    const fileRules = rules.get(file);
    try {
      const problems = fileRules?.schema()?.checkRendered(parseConfig(fileRules.spec, text)) ?? [];
      if (fileRules && problems.length > 0) throw new InputError(fileRules.describe(problems));
    } catch (error) {
      // A schema that Sluice cannot evaluate must not keep a database from starting with its template's own values.
      if (!(error instanceof UnsupportedError)) throw error;
    }
  }
}
