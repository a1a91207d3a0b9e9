import { button, h, newId } from '../dom.js';

/** Resolves true if the dispatcher goes on. The keyboard starts on the way back, so a second Enter does no harm. */
export function ask(question: string, goOn: string): Promise<boolean> {
  const id = newId();
  const dialog: HTMLDialogElement = h(
    'dialog',
    { role: 'alertdialog', 'aria-labelledby': id },
    h('p', { id }, question),
    h(
      'div',
      { class: 'buttons' },
      button('Go back', { class: 'primary' }, () => dialog.close()),
      button(goOn, {}, () => dialog.close('yes')),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener('close', () => {
      dialog.remove();
      resolve(dialog.returnValue === 'yes');
    }),
  );
}

export function askToDiscard(): Promise<boolean> {
  return ask('Throw away what you have typed?', 'Throw it away');
}
