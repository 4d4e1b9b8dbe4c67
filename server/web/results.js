// The pane beside the recipe: counts, the tabs of rows and rejected records, and banners.

import {
  byId,
  element,
  emptyState,
  formatCount,
  moveFocus,
  plural,
  setBanner,
  setText,
} from './dom.js';
import { Grid } from './grid.js';
import { rejectionTable } from './rejections.js';

const STOP_REASONS = {
  error: 'which has an error',
  resource: 'which needs a host that a preview may not reach, or a file that Resource… can add',
};

/** A row that fails after an operator has no one record, and is counted apart. */
const failuresIn = (counts) => counts.rejected + counts.rejected_rows;

function setUpTabs() {
  const tabs = [...byId('tabs').children];
  const select = (chosen) => {
    for (const tab of tabs) {
      tab.ariaSelected = tab === chosen;
      tab.tabIndex = tab === chosen ? 0 : -1;
      byId(tab.getAttribute('aria-controls')).hidden = tab !== chosen;
    }
    byId('cell').hidden = chosen !== tabs[0];
  };
  for (const tab of tabs) {
    tab.onclick = () => select(tab);
    tab.onkeydown = (event) => moveFocus(event, tabs, ['ArrowLeft', 'ArrowRight'])?.click();
  }
  select(tabs[0]);
}

function showCounts({ counts, partial }) {
  byId('row-count').textContent = formatCount(counts.rows);
  byId('rejected-count').textContent = formatCount(failuresIn(counts));
  byId('rejected-count').classList.toggle('bad', failuresIn(counts) > 0);
  const fates = ['emitted', 'filtered', 'rejected'].map(
    (fate) => `${formatCount(counts[fate])} ${fate}`,
  );
  setText(
    byId('counts'),
    `${partial ? 'First ' : ''}${plural(counts.read, 'record')}: ${fates.join(', ')}`,
  );
}

function describeStep(stopped, step) {
  if (stopped)
    return `The data before line ${stopped.before_line}, ${STOP_REASONS[stopped.reason]}.`;
  if (step === null) return '';
  return step === 0 ? 'The input, before any directive.' : `The data after line ${step}.`;
}

function whyEmpty({ counts, from }) {
  if (counts.read === 0) {
    return emptyState('No records', 'Drop a file here, paste some text, or load the example.');
  }
  if (counts.rows > 0) return emptyState('No columns', 'The rows have none left.');
  if (failuresIn(counts) === 0) return emptyState('No rows', 'Every record was filtered.');
  return emptyState('No rows', `The Rejected tab says why. The sample was read as ${from}.`);
}

export class Results {
  #grid;
  #onLine;

  constructor({ onMenu, onLine }) {
    this.#grid = new Grid(onMenu);
    this.#onLine = onLine;
    setUpTabs();
  }

  /** `step` is the line that the user chose, or null. */
  show(preview, step) {
    setBanner(byId('failure'), preview.failure);
    showCounts(preview);
    const stepText = describeStep(preview.stopped, step);
    setText(byId('step-text'), stepText);
    byId('step').hidden = !stepText;
    byId('step').classList.toggle('warn', Boolean(preview.stopped));
    byId('show-result').hidden = step === null;

    if (preview.columns.length > 0) this.#grid.show(preview);
    else this.#grid.showInstead(whyEmpty(preview));

    const { rejections, counts } = preview;
    byId('rejected').replaceChildren(rejectionTable(rejections, this.#onLine));
    if (rejections.length < failuresIn(counts)) {
      const more = `${formatCount(failuresIn(counts) - rejections.length)} more are not shown.`;
      byId('rejected').append(element('p', { class: 'more' }, more));
    }
  }
}
