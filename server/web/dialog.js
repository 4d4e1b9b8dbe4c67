import { byId, element } from './dom.js';

/**
 * Shows a dialog until it is cancelled or `submit` succeeds with its form's fields; a failure is
 * shown in it. Gives what `submit` gave, or undefined.
 */
export function ask(id, submit = () => true) {
  const dialog = byId(id);
  const form = dialog.querySelector('form');
  const failure = element('p', { class: 'banner bad', role: 'alert' });
  let answer;
  let isBusy = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      answer = await submit(Object.fromEntries(new FormData(form, event.submitter)));
      dialog.close();
    } catch (error) {
      failure.textContent = error.message;
      form.querySelector('footer').before(failure);
    }
    isBusy = false;
  };
  for (const cancel of form.querySelectorAll('.cancel')) cancel.onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      failure.remove();
      resolve(answer);
    };
  });
}

export const fieldOf = (id, name) => byId(id).querySelector(`[name="${name}"]`);
