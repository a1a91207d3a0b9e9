/** Keys are in lower case. Only Escape works while something is being typed, and none during a question. */
export function addShortcuts(actions: Readonly<Record<string, () => void>>): void {
  addEventListener('keydown', (event) => {
    const { target, ctrlKey, metaKey, altKey, defaultPrevented } = event;
    // A browser's autofill sends this event with no key.
    const key = String(event.key).toLowerCase();
    const isTyping = target instanceof Element && target.matches('input, select, textarea');
    const action = actions[key];
    if (!action || ctrlKey || metaKey || altKey || defaultPrevented || document.querySelector('dialog[open]'))
      return;
    if (isTyping && key !== 'escape') return;
    event.preventDefault();
    action();
  });
}
