// One measure over the last minute.

import { element } from './dom.js';

export const WINDOW_SECONDS = 60;
const HEIGHT = 100;
const number = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

function svgElement(tag, attributes) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** The first of 1, 2, 5, 10, 20 and so on that is above the value. */
function roundAbove(value) {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return [2, 5, 10].map((factor) => factor * power).find((round) => round > value);
}

export class Plot {
  #points = [];
  #reading = element('strong');
  #top = element('span', { class: 'top' });
  #area = svgElement('path', { class: 'area' });
  #trace = svgElement('path', { class: 'trace' });

  constructor({ kind, title, unit }) {
    const svg = svgElement('svg', {
      viewBox: `0 0 ${WINDOW_SECONDS} ${HEIGHT}`,
      preserveAspectRatio: 'none',
      'aria-hidden': true,
    });
    const rules = [0, HEIGHT / 2, HEIGHT].map((y) => `M0 ${y}H${WINDOW_SECONDS}`).join('');
    svg.append(svgElement('path', { class: 'rules', d: rules }), this.#area, this.#trace);
    const ends = [`${WINDOW_SECONDS} s ago`, 'now'].map((end) => element('span', {}, end));
    this.element = element(
      'figure',
      { class: `plot ${kind}` },
      element('figcaption', {}, title),
      element(
        'div',
        { class: 'reading' },
        this.#reading,
        element('span', { class: 'muted' }, unit),
        this.#top,
      ),
      svg,
      element('div', { class: 'scale' }, ...ends),
    );
    this.add(0, null);
  }

  /** A null value is one that could not be measured. */
  add(time, value) {
    if (value !== null) this.#points.push({ time, value });
    this.#points = this.#points.filter((point) => point.time >= time - WINDOW_SECONDS);
    const top = roundAbove(Math.max(0, ...this.#points.map((point) => point.value)));
    const xs = this.#points.map((point) => point.time - time + WINDOW_SECONDS);
    const line = this.#points
      .map((point, i) => `${xs[i]} ${HEIGHT * (1 - point.value / top)}`)
      .join('L');
    this.#trace.setAttribute('d', line && `M${line}h0`);
    this.#area.setAttribute('d', line && `M${line}V${HEIGHT}H${xs[0]}Z`);
    this.#reading.textContent = value === null ? '–' : number.format(value);
    this.#top.textContent = number.format(top);
  }
}
