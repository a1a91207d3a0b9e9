import { printable } from '../../text.js';

/** Text that is already HTML. Only `markup` makes it, so anything else that enters a page is escaped. */
class Markup {
  constructor(readonly source: string) {}
}

export type { Markup };

type MarkupPart = Markup | string | number | null | undefined | false | readonly MarkupPart[];

function render(part: MarkupPart): string {
  if (part instanceof Markup) return part.source;
  if (typeof part === 'number') return String(Math.round(part * 100) / 100);
  if (typeof part === 'string')
    return printable(part).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return part ? part.map(render).join('') : '';
}

export function markup(literals: TemplateStringsArray, ...parts: MarkupPart[]): Markup {
  return new Markup(literals.map((literal, index) => literal + render(parts[index])).join(''));
}
