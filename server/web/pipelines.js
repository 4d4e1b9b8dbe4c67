// The page of pipelines, which asks the server for their counters while it is shown.

import { requestJson } from './api.js';
import { byId, reporting, setBanner } from './dom.js';
import { createPipeline } from './new_pipeline.js';
import { PipelineCard } from './pipeline_card.js';

const POLL_MS = 1000;

const cards = new Map();
let isWanted = false;
let isPolling = false;

async function show(pipelines) {
  for (const [name, card] of cards) {
    if (pipelines.some((pipeline) => pipeline.name === name)) continue;
    card.element.remove();
    cards.delete(name);
  }
  const list = byId('pipeline-list');
  pipelines.forEach(({ name }, i) => {
    if (cards.has(name)) return;
    cards.set(name, new PipelineCard(name));
    list.insertBefore(cards.get(name).element, list.children[i] ?? null);
  });
  byId('no-pipelines').hidden = pipelines.length > 0;
  await Promise.all(pipelines.map((pipeline) => cards.get(pipeline.name).update(pipeline)));
}

async function poll() {
  isPolling = isWanted;
  if (!isPolling) return;
  try {
    await show((await requestJson('GET', 'pipelines')).pipelines);
    setBanner(byId('pipelines-failure'), null);
  } catch (error) {
    setBanner(byId('pipelines-failure'), error.message);
  }
  setTimeout(poll, POLL_MS);
}

export function watchPipelines(isShown) {
  isWanted = isShown;
  if (!isPolling) poll();
}

byId('new-pipeline').onclick = reporting(() => createPipeline());
