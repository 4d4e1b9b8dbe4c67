// One pipeline: its state, its plots and its latest rejections.

import { requestJson } from './api.js';
import { byId, formatCount, plural, reporting, setBanner, setText } from './dom.js';
import { Plot } from './plot.js';
import { rejectionTable } from './rejections.js';

const MS_PER_SECOND = 1000;

/** Each `measure` is given how much each counter grew, over how many seconds, and the counters. */
const MEASURES = [
  {
    kind: 'throughput',
    title: 'Throughput',
    unit: 'records/s',
    measure: (grown, seconds) => grown('read') / seconds,
  },
  {
    kind: 'latency',
    title: 'Mean latency',
    unit: 'ms',
    measure: (grown) =>
      grown('read') > 0 ? (MS_PER_SECOND * grown('latency_seconds')) / grown('read') : null,
  },
  {
    kind: 'workers',
    title: 'Workers',
    unit: '',
    measure: (grown, seconds, now) => now.workers,
  },
  {
    kind: 'rejected',
    title: 'Rejections',
    unit: 'records/s',
    measure: (grown, seconds) => grown('rejected') / seconds,
  },
];

const isAtRest = ({ state }) => state === 'stopped' || state === 'finished';

function describeRoute({ definition: { input, program, output }, version }) {
  return [input, version > 0 ? `${program} v${version}` : program, output]
    .filter(Boolean)
    .join('  →  ');
}

function describeTotals({ counters, restarts }) {
  const totals = ['read', 'emitted', 'filtered', 'rejected'].map(
    (name) => `${formatCount(counters[name])} ${name}`,
  );
  if (restarts > 0) totals.push(plural(restarts, 'restart'));
  return totals.join(' · ');
}

export class PipelineCard {
  element = byId('pipeline-card').content.firstElementChild.cloneNode(true);
  #plots = MEASURES.map((measure) => new Plot(measure));
  #path;
  #pipeline = null;
  #plotted = null;
  #listedCount = null;

  constructor(name) {
    this.#path = `pipelines/${encodeURIComponent(name)}`;
    this.element.ariaLabel = name;
    this.#part('h3').textContent = name;
    this.#part('.plots').append(...this.#plots.map((plot) => plot.element));
    this.#part('.toggle').onclick = reporting(async () => {
      const verb = isAtRest(this.#pipeline) ? 'start' : 'stop';
      this.#describe(await requestJson('POST', `${this.#path}/${verb}`));
    });
    this.#part('details').ontoggle = reporting(() => this.#listRejections());
  }

  async update(pipeline) {
    this.#describe(pipeline);
    this.#plot(pipeline);
    await this.#listRejections();
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  #describe(pipeline) {
    this.#pipeline = pipeline;
    setText(this.#part('.state'), pipeline.state);
    this.#part('.state').className = `state ${pipeline.state}`;
    setText(this.#part('.route'), describeRoute(pipeline));
    setText(this.#part('.toggle'), isAtRest(pipeline) ? 'Start' : 'Stop');
    setText(this.#part('.totals'), describeTotals(pipeline));
    setBanner(this.#part('.banner'), pipeline.error);
  }

  #plot({ time, counters }) {
    const before = this.#plotted;
    this.#plotted = { time, counters };
    // Counters start again from zero when the server does.
    if (!before || time <= before.time || counters.read < before.counters.read) return;
    const grown = (name) => counters[name] - before.counters[name];
    MEASURES.forEach(({ measure }, i) =>
      this.#plots[i].add(time, measure(grown, time - before.time, counters)),
    );
  }

  /** The list holds still while it has the focus, so that it can be read. */
  async #listRejections() {
    const list = this.#part('.scroller');
    const count = this.#pipeline.counters.rejected + this.#pipeline.counters.rejected_rows;
    if (!this.#part('details').open || count === this.#listedCount || list.matches(':focus'))
      return;
    const { rejections } = await requestJson('GET', `${this.#path}/rejections`);
    this.#listedCount = count;
    list.replaceChildren(rejectionTable(rejections));
  }
}
