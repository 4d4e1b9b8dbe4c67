// What the directives do, from their own declarations.

import { requestJson } from './api.js';
import { ask, fieldOf } from './dialog.js';
import { byId, element, emptyState, moveFocus, prose } from './dom.js';

const HINT = 'Click a line’s number, or press Ctrl+Enter, to see the data at that step.';

let directives = [];

export async function loadDirectives() {
  if (directives.length === 0) ({ directives } = await requestJson('GET', 'workbench/directives'));
}

export function directiveOf(line) {
  const [word] = line.trim().split(/\s/, 1);
  return directives.find(({ name }) => name === word);
}

export function showHint(line) {
  const directive = directiveOf(line);
  const parts = directive
    ? [element('code', {}, directive.signature), ...prose(directive.doc)]
    : [HINT];
  byId('hint').replaceChildren(...parts);
}

function list(query) {
  const wanted = query.trim().toLowerCase();
  const byName = directives.filter(({ name }) => name.includes(wanted));
  const byDoc = directives.filter(({ doc }) => doc.toLowerCase().includes(wanted));
  const entries = [...new Set([...byName, ...byDoc])].flatMap((directive, i, all) => {
    const { name, family, signature, doc } = directive;
    const summary = element('span', { class: 'muted' }, ...prose(doc));
    const button = element('button', { name: 'chosen', value: name, tabindex: i ? -1 : 0 });
    button.append(element('code', {}, signature), summary);
    return wanted || family === all[i - 1]?.family ? [button] : [element('h3', {}, family), button];
  });
  if (entries.length === 0) entries.push(emptyState('No such directive', 'Try another word.'));
  byId('help-list').replaceChildren(...entries);
}

/** Lets the user pick a directive, and gives its example's line. */
export async function browseDirectives() {
  await loadDirectives();
  const query = fieldOf('help-dialog', 'query');
  query.value = '';
  query.oninput = () => list(query.value);
  byId('help-dialog').onkeydown = (event) => {
    if (event.key.startsWith('Arrow'))
      moveFocus(event, [query, ...byId('help-list').querySelectorAll('button')]);
  };
  list('');
  const name = await ask('help-dialog', ({ chosen }) => chosen);
  if (!name) return undefined;
  const lines = directiveOf(name).example.recipe?.split('\n') ?? [];
  return lines.find((line) => directiveOf(line)?.name === name) ?? name;
}
