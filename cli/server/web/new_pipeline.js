import { request, requestJson } from './api.js';
import { ask, fieldOf } from './dialog.js';

const DIALOG = 'pipeline-dialog';

async function submit({ pipeline, ...fields }) {
  const { pipelines } = await requestJson('GET', 'pipelines');
  if (pipelines.some(({ name }) => name === pipeline)) {
    throw new Error(`There is already a pipeline named ${pipeline}.`);
  }
  const definition = Object.fromEntries(Object.entries(fields).filter(([, value]) => value));
  await request('PUT', `pipelines/${pipeline}`, definition);
  location.hash = '#pipelines';
}

/** Asks for a pipeline, starts it and shows it. The arguments fill in the form. */
export async function createPipeline(program = '', { from = '', encoding = '' } = {}) {
  const { programs } = await requestJson('GET', 'programs');
  if (programs.length === 0) throw new Error('Deploy a recipe from the workbench first.');
  const choice = fieldOf(DIALOG, 'program');
  choice.form.reset();
  choice.replaceChildren(
    ...programs.map(({ name }) => new Option(name, name, false, name === program)),
  );
  fieldOf(DIALOG, 'pipeline').value = program;
  fieldOf(DIALOG, 'from').value = from;
  fieldOf(DIALOG, 'encoding').value = encoding;
  await ask(DIALOG, submit);
}
