/** Shorter values occur in ordinary words and numbers, so masking them would garble a message and hide nothing. */
const SHORTEST_MASKED = 4;

/** Collects values that came from Secrets, to blank them out of anything that is shown to people. */
export class SecretMask {
  readonly #values = new Set<string>();

  add(value: string): void {
    const lines = value.split('\n').map((line) => line.trim());
    for (const form of [value, ...lines]) {
      if (form.length < SHORTEST_MASKED) continue;
      this.#values.add(form).add(JSON.stringify(form).slice(1, -1)).add(Buffer.from(form).toString('base64'));
    }
  }

  apply(text: string): string {
    const found = [...this.#values].filter((value) => text.includes(value));
    return found.sort((a, b) => b.length - a.length).reduce((masked, value) => masked.replaceAll(value, '***'), text);
  }
}
