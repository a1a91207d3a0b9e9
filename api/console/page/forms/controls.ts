import { type Child, h } from '../dom.js';

export function textInput(
  maxlength: number,
  more: Readonly<Record<string, string | boolean>> = {},
): HTMLInputElement {
  return h('input', { maxlength, autocomplete: 'off', spellcheck: 'false', dir: 'auto', ...more });
}

export function amountInput(
  placeholder: string,
  more: Readonly<Record<string, string | boolean>> = {},
): HTMLInputElement {
  return textInput(16, { inputmode: 'decimal', placeholder, ...more });
}

export function countInput(value: number, max: number): HTMLInputElement {
  return h('input', { type: 'number', required: true, min: 1, max, value });
}

export function field(label: Child, control: HTMLElement): HTMLElement {
  return h('label', {}, label, control);
}

export function checkField(label: string, box: HTMLInputElement): HTMLElement {
  return h('label', { class: 'check' }, box, label);
}

export function pair(...fields: HTMLElement[]): HTMLElement {
  return h('div', { class: 'pair' }, ...fields);
}

export function problemLine(): HTMLElement {
  return h('p', { class: 'problem', role: 'alert' });
}
