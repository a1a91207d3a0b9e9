export type Child = Node | string | null | false;
type Tags = HTMLElementTagNameMap;
type Attributes = Readonly<Record<string, string | number | boolean>>;

/** Every element of the console is made here, where a string can only become text. */
export function h<T extends keyof Tags>(tag: T, attributes: Attributes = {}, ...children: Child[]): Tags[T] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) element.setAttribute(name, value === true ? '' : String(value));
  }
  fill(element, ...children);
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

export function button(label: Child, attributes: Attributes, onPress: () => void): HTMLButtonElement {
  const element = h('button', { type: 'button', ...attributes }, label);
  element.addEventListener('click', onPress);
  return element;
}

/** For the parts of index.html. */
export function find<E extends HTMLElement = HTMLElement>(selector: string): E {
  const element = document.querySelector<E>(selector);
  if (!element) throw new Error(`The page has no ${selector}.`);
  return element;
}

/** Leaves equal text alone, so that it stays selected and a screen reader does not repeat it. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

let ids = 0;

/** For an element that another must name. */
export const newId = (): string => `part-${++ids}`;

/** `bdi` keeps right-to-left text from reordering the words around it. */
export const isolated = (text: string): HTMLElement => h('bdi', {}, text);

export function optionsOf(names: Readonly<Record<string, string>>): HTMLOptionElement[] {
  return Object.entries(names).map(([value, name]) => h('option', { value }, name));
}
