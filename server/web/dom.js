// Building the page. Strings only ever become text nodes and attribute values.

const TOAST_MS = 6000;

export const byId = (id) => document.getElementById(id);

/** Sets attributes and `onevent` handlers. Those that are null or undefined are left out. */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') made[name] = value;
    else if (value !== undefined && value !== null) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

/** A message of lariat's, whose backquoted parts are code. */
export function prose(message) {
  return message.split(/`([^`]*)`/).map((part, i) => (i % 2 ? element('code', {}, part) : part));
}

/** Leaves equal text alone, so that a selection stays and a screen reader does not repeat it. */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

/** Hides the banner if there is no message. */
export function setBanner(banner, message) {
  banner.hidden = !message;
  setText(banner, message ?? '');
}

export const emptyState = (title, advice) =>
  element('div', { class: 'empty' }, element('strong', {}, title), advice);

export const formatCount = (count) => count.toLocaleString('en');
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

let toastTimer;

export function toast(message) {
  byId('toast').textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId('toast').replaceChildren(), TOAST_MS);
}

/** The same action, which tells the user if it fails. */
export function reporting(action) {
  return async (...args) => {
    try {
      await action(...args);
    } catch (error) {
      toast(error.message);
    }
  };
}

/** Moves the focus among `items` by two arrow keys, Home and End. Gives the item it moved to. */
export function moveFocus(event, items, [back, forth] = ['ArrowUp', 'ArrowDown']) {
  const at = items.indexOf(document.activeElement);
  const to = { [back]: at - 1, [forth]: at + 1, Home: 0, End: -1 }[event.key];
  if (to === undefined) return undefined;
  event.preventDefault();
  const item = items.at(to % items.length);
  item?.focus();
  return item;
}
