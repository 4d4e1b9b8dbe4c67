// Taking a draft out of the workbench: as a file, or as a program on the server.

import { request, requestJson, storedToken } from './api.js';
import { ask, fieldOf } from './dialog.js';
import { byId, element, plural, reporting, toast } from './dom.js';
import { openMenu } from './menu.js';
import { createPipeline } from './new_pipeline.js';
import { READING } from './reading.js';

const ROW_FORMATS = { jsonl: 'JSON Lines', csv: 'CSV', avro: 'Avro', parquet: 'Parquet' };
const URL_LIFE_MS = 60_000;

/** The sample's name without its extension, fit to name a program. */
const stemOf = ({ name = '' }) =>
  name
    .replace(/\..*/, '')
    .match(/[A-Za-z0-9]+/g)
    ?.join('-') ?? 'recipe';

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  element('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFE_MS);
}

async function saveProgram(name, { recipe }) {
  save(name, await (await request('POST', 'workbench/compile', { recipe })).blob());
}

async function saveRows(name, draft, isCut) {
  const response = await request('POST', 'workbench/rows', draft);
  save(name, await response.blob());
  const rejected = Number(response.headers.get('Lariat-Rejected'));
  const notes = [];
  if (isCut) notes.push('Only the start of the file was read; lariat run reads all of it.');
  if (rejected > 0) notes.push(`${name} leaves out ${plural(rejected, 'rejected record')}.`);
  if (notes.length > 0) toast(notes.join('\n'));
}

/** `isCut` says that the sample is only the start of its file. */
export function offerDownloads(draft, isCut) {
  const item = (label, suffix, download) => {
    const name = stemOf(draft) + suffix;
    return { label, detail: name, choose: reporting(() => download(name)) };
  };
  openMenu(byId('download'), 'Download', [
    [
      item('Recipe', '.recipe', (name) => save(name, new Blob([draft.recipe]))),
      item('Compiled program', '.lbc', (name) => saveProgram(name, draft)),
    ],
    Object.entries(ROW_FORMATS).map(([to, format]) =>
      item(`Rows as ${format}`, `-rows.${to}`, (name) => saveRows(name, { ...draft, to }, isCut)),
    ),
  ]);
}

function runCommand(program, draft, form) {
  const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const url = new URL(`v1/programs/${program}/run`, location.href);
  for (const name of READING) {
    const value = name === 'from' ? form : draft[name];
    if (value !== undefined) url.searchParams.set(name.replace('_', '-'), value);
  }
  const token = storedToken() ? ' -H "Authorization: Bearer $LARIAT_TOKEN"' : '';
  return `curl${token} --data-binary ${quote(`@${draft.name ?? 'FILE'}`)} \\\n  ${quote(url.href)}`;
}

/** `form` is how the sample was read. */
export async function deploy(draft, form) {
  const { programs } = await requestJson('GET', 'programs');
  const field = fieldOf('deploy-dialog', 'program');
  field.oninput = () => {
    const current = programs.find(({ name }) => name === field.value);
    byId('deploy-note').textContent = current
      ? `This replaces version ${current.version}, in running pipelines too.`
      : 'This makes a new program on the server.';
  };
  field.value = stemOf(draft);
  field.oninput();
  const deployed = await ask('deploy-dialog', ({ program }) =>
    requestJson('PUT', `programs/${program}`, draft.recipe),
  );
  if (!deployed) return;
  byId('deployed-title').textContent = `Deployed ${deployed.name}, version ${deployed.version}`;
  byId('deployed-command').textContent = runCommand(deployed.name, draft, form);
  if (await ask('deployed-dialog')) await createPipeline(deployed.name, draft);
}
