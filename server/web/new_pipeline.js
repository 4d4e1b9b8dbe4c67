import { request, requestJson } from './api.js';
import { ask, fieldOf } from './dialog.js';
import { READING, settingsOf } from './reading.js';

const DIALOG = 'pipeline-dialog';

async function submit({ pipeline, ...fields }) {
  const { pipelines } = await requestJson('GET', 'pipelines');
  if (pipelines.some(({ name }) => name === pipeline)) {
    throw new Error(`There is already a pipeline named ${pipeline}.`);
  }

  await request('PUT', `pipelines/${pipeline}`, settingsOf(Object.entries(fields)));
  location.hash = '#pipelines';
}

/** Asks for a pipeline, starts it and shows it. The arguments fill in the form. */
export async function createPipeline(program = '', reading = {}) {
  const { programs } = await requestJson('GET', 'programs');
  if (programs.length === 0) throw new Error('Deploy a recipe from the workbench first.');
  const choice = fieldOf(DIALOG, 'program');
  choice.form.reset();
  choice.replaceChildren(
    ...programs.map(({ name }) => new Option(name, name, false, name === program)),
  );
  fieldOf(DIALOG, 'pipeline').value = program;
  for (const name of READING) fieldOf(DIALOG, name).value = reading[name] ?? '';
  await ask(DIALOG, submit);
}
