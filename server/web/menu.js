import { byId, element, moveFocus } from './dom.js';

const MARGIN = 8;

function place(menu, anchor) {
  const { left, bottom } = anchor.getBoundingClientRect();
  const within = (wanted, room) => `${Math.max(MARGIN, Math.min(wanted, room - MARGIN))}px`;
  menu.style.left = within(left, innerWidth - menu.offsetWidth);
  menu.style.top = within(bottom + MARGIN / 2, innerHeight - menu.offsetHeight);
}

function focusByLetter(buttons, letter) {
  const next = buttons.indexOf(document.activeElement) + 1;
  [...buttons.slice(next), ...buttons.slice(0, next)]
    .find((button) => button.textContent.toLowerCase().startsWith(letter.toLowerCase()))
    ?.focus();
}

/** Opens groups of `{label, detail, title, choose}` under `anchor`. */
export function openMenu(anchor, label, groups) {
  const menu = byId('menu');
  const close = () => {
    menu.hidePopover();
    anchor.focus();
  };
  const button = (item) => {
    const onclick = () => {
      close();
      item.choose();
    };
    const attributes = { role: 'menuitem', tabindex: -1, title: item.title, onclick };
    return element('button', attributes, item.label, element('code', {}, item.detail));
  };
  const filled = groups.filter((group) => group.length > 0);
  menu.replaceChildren(
    ...filled.flatMap((group) => [element('hr'), ...group.map(button)]).slice(1),
  );
  menu.ariaLabel = label;

  const buttons = [...menu.querySelectorAll('button')];
  menu.onkeydown = (event) => {
    if (event.key === 'Escape' || event.key === 'Tab') close();
    else if (/^\S$/.test(event.key)) focusByLetter(buttons, event.key);
    else moveFocus(event, buttons);
  };
  menu.showPopover();
  place(menu, anchor);
  buttons[0].focus();
}
