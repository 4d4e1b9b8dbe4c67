// The rows. Every value arrives as text, so nothing is rounded on its way here.

import { byId, element, formatCount, plural } from './dom.js';
import { NUMBERS, TEMPORALS, typesOf } from './types.js';

const CELLS_AT_ONCE = 1500;
const FEWEST_ROWS_AT_ONCE = 40;
const PAGE_ROWS = 15;
const NEAR_END_PX = 400;
const CONTROL_PICTURES = 0x2400;
const HINT = 'Click a column’s head for its menu, or a cell to see all of its value.';

/** Keeps a value to one line, with a symbol for each control character. */
const visible = (text) =>
  text.replace(/[^ -\uffff]/g, (char) =>
    String.fromCharCode(CONTROL_PICTURES + char.charCodeAt(0)),
  );

function kindOf(column) {
  const types = typesOf(column);
  if (types.every((type) => NUMBERS.includes(type))) return 'number';
  if (types.length > 1) return 'mixed';
  return TEMPORALS.includes(types[0]) ? 'temporal' : '';
}

/** Never rounds a few to none, or most to all. */
function percentage(part, whole) {
  const rounded = Math.round((100 * part) / whole);
  if (rounded === 0 && part > 0) return '<1%';
  return rounded === 100 && part < whole ? '>99%' : `${rounded}%`;
}

function header(column, rowCount) {
  const filled = element('div');
  filled.style.width = `${100 - (100 * column.nulls) / rowCount}%`;
  const title = Object.entries({ ...column.types, null: column.nulls })
    .map(([type, count]) => `${formatCount(count)} ${type}`)
    .join(', ');
  return element(
    'th',
    { class: 'column', scope: 'col', tabindex: -1, 'aria-haspopup': 'menu', title },
    element('div', { class: 'opens' }, element('span', { class: 'name' }, visible(column.name))),
    element(
      'div',
      { class: 'facts' },
      element('span', { class: `type ${kindOf(column)}` }, typesOf(column).join(' | ')),
      element('span', { class: 'nulls' }, `${percentage(column.nulls, rowCount)} null`),
    ),
    element('div', { class: 'meter' }, filled),
  );
}

export class Grid {
  #panel = byId('rows');
  #table = null;
  #columns = [];
  #rows = [];
  #onMenu;

  /** `onMenu` is given a column's index and its head. */
  constructor(onMenu) {
    this.#onMenu = onMenu;
    this.#panel.onscroll = () => {
      const { scrollHeight, scrollTop, clientHeight } = this.#panel;
      if (this.#table && scrollHeight - scrollTop - clientHeight < NEAR_END_PX) this.#drawMore();
    };
  }

  showInstead(node) {
    this.#table = null;
    this.#panel.replaceChildren(node);
    byId('cell').textContent = HINT;
  }

  show({ columns, rows, counts, more_columns: hasMoreColumns }) {
    const focused = this.#table?.contains(document.activeElement) && document.activeElement;
    const { scrollTop, scrollLeft } = this.#panel;
    const drawnBefore = this.#table ? this.#drawnCount : 0;
    this.#columns = columns;
    this.#rows = rows;

    const corner = element('th', { class: 'position', 'aria-label': 'Row' });
    const heads = element('tr', {}, corner, ...columns.map((each) => header(each, counts.rows)));
    const table = element(
      'table',
      { class: 'grid', role: 'grid', 'aria-label': 'Rows', 'aria-rowcount': rows.length + 1 },
      element('thead', {}, heads),
      element('tbody'),
    );
    table.onkeydown = (event) => this.#onKey(event);
    table.onclick = ({ target }) => this.#openMenu(target.closest('th.column'));
    table.addEventListener('focusin', ({ target }) => this.#onFocus(target));
    this.showInstead(table);
    this.#table = table;
    this.#drawMore(scrollTop > 0 ? drawnBefore : 0);
    heads.cells[1].tabIndex = 0;

    const notes = [];
    if (rows.length < counts.rows) notes.push(plural(rows.length, 'row'));
    if (hasMoreColumns) notes.push(plural(columns.length, 'column'));
    if (notes.length > 0) byId('cell').prepend(`Showing the first ${notes.join(' and ')}. `);
    this.#panel.scrollTo(scrollLeft, scrollTop);
    if (focused) this.#focus(focused.parentNode.rowIndex, focused.cellIndex);
  }

  get #drawnCount() {
    return this.#table.tBodies[0].rows.length;
  }

  #drawMore(atLeast = 0) {
    const from = this.#drawnCount;
    const count = Math.max(FEWEST_ROWS_AT_ONCE, Math.floor(CELLS_AT_ONCE / this.#columns.length));
    const kinds = this.#columns.map(kindOf);
    const cell = (value, kind) =>
      value === null
        ? element('td', { class: `null ${kind}`, tabindex: -1 })
        : element('td', { class: kind, tabindex: -1 }, visible(value));
    const drawn = this.#rows.slice(from, Math.max(from + count, atLeast)).map((values, i) => {
      const position = element('th', { class: 'position', scope: 'row' }, String(from + i + 1));
      return element(
        'tr',
        {},
        position,
        ...kinds.map((kind, at) => cell(values[at] ?? null, kind)),
      );
    });
    this.#table.tBodies[0].append(...drawn);
  }

  #openMenu(head) {
    if (head) this.#onMenu(head.cellIndex - 1, head);
  }

  /** Row 0 is the head, and columns count from 1. */
  #focus(row, column) {
    const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
    const rowIndex = clamp(row, 0, this.#rows.length);
    if (rowIndex > this.#drawnCount) this.#drawMore(rowIndex);
    const cell = this.#table.rows[rowIndex].cells[clamp(column, 1, this.#columns.length)];
    cell.focus({ preventScroll: true });
    cell.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  }

  #onKey(event) {
    const row = event.target.parentNode.rowIndex;
    const column = event.target.cellIndex;
    const to = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - PAGE_ROWS, column],
      PageDown: [row + PAGE_ROWS, column],
      Home: [event.ctrlKey ? 0 : row, 1],
      End: [event.ctrlKey ? Infinity : row, Infinity],
    }[event.key];
    if (to) this.#focus(...to);
    else if (['Enter', ' '].includes(event.key)) this.#openMenu(this.#table.rows[0].cells[column]);
    else return;
    event.preventDefault();
  }

  #onFocus(cell) {
    this.#table.querySelector('[tabindex="0"]').tabIndex = -1;
    cell.tabIndex = 0;
    const { name } = this.#columns[cell.cellIndex - 1];
    const row = cell.parentNode.rowIndex;
    const value = row === 0 ? null : (this.#rows[row - 1][cell.cellIndex - 1] ?? null);
    const stand = row === 0 ? cell.title : (value ?? 'null') || 'empty text';
    byId('cell').replaceChildren(`${name}: `, value ? element('code', {}, value) : stand);
  }
}
