import { element, emptyState, formatCount, prose } from './dom.js';

function culprit({ line, directive }, onLine) {
  if (!line) return '–';
  const label = `${line}  ${directive ?? ''}`;
  return onLine ? element('button', { onclick: () => onLine(line) }, label) : label;
}

/** A table of rejected records. With `onLine`, each links to its line of the recipe. */
export function rejectionTable(rejections, onLine) {
  if (rejections.length === 0) {
    return emptyState('Nothing was rejected', 'A record that fails appears here, with the reason.');
  }
  const heads = ['Record', 'Line', 'Reason', 'Input'];
  const row = (rejection) =>
    element(
      'tr',
      {},
      element('td', {}, formatCount(rejection.record)),
      element('td', {}, culprit(rejection, onLine)),
      element('td', {}, ...prose(rejection.message)),
      element('td', {}, element('code', { class: 'input' }, rejection.input)),
    );
  return element(
    'table',
    { class: 'rejections', 'aria-label': 'Rejected records' },
    element('thead', {}, element('tr', {}, ...heads.map((head) => element('th', {}, head)))),
    element('tbody', {}, ...rejections.map(row)),
  );
}
