// Keeps the recipe, the sample and the preview in step.

import { fetchOwnFile, requestJson } from './api.js';
import { deploy, offerDownloads } from './deliver.js';
import { byId, reporting, setBanner, toast } from './dom.js';
import { Editor } from './editor.js';
import { browseDirectives, directiveOf, loadDirectives, showHint } from './help.js';
import { openMenu } from './menu.js';
import { renamesToReach } from './names.js';
import { READING, settingsOf } from './reading.js';
import { Results } from './results.js';
import { acceptFiles, describeSize, sampleOf } from './sample.js';
import { suggest } from './suggestions.js';
import { typesOf } from './types.js';

const TYPING_PAUSE_MS = 120;

let sample = null;
const resources = {}; // in base64, by the names of their files
let exampleRecipe = null;
let step = null; // the line that the user chose to stop after; 0 for the input
let lineCount = 0;
let preview = null;
let timer;
let isWaiting = false;
let isOutdated = false;

const editor = new Editor({ onChange: followEdit, onStep: toggleStep, onCaret: showHint });
const results = new Results({ onMenu: openColumnMenu, onLine: (line) => editor.goTo(line) });

/** How the user said to read the sample. */
const reading = () => settingsOf(READING.map((id) => [id, byId(id).value]));

function draft() {
  const files = { name: sample?.name, sample_base64: sample?.base64, resources };
  return { recipe: editor.text, ...files, ...reading() };
}

/** The last line that the grid reflects, or null for all. */
const lastLineShown = () => (preview?.stopped ? preview.stopped.before_line - 1 : step);

function show(reply) {
  preview = reply;
  editor.annotate(reply.diagnostics, reply.rejected_by_line);
  editor.showStep(step, lastLineShown());
  results.show(reply, step);
  const auto = byId('from').options[0];
  auto.text = auto.selected ? `auto (${reply.from})` : 'auto';
}

/** One request is out at a time, and an answer that was overtaken is dropped. */
async function refresh() {
  clearTimeout(timer);
  timer = null;
  isOutdated = true;
  byId('workbench-page').ariaBusy = true;
  if (isWaiting) return;
  isWaiting = true;
  while (isOutdated) {
    isOutdated = false;
    try {
      const body = { ...draft(), last_line: step ?? undefined };
      const [reply] = await Promise.all([
        requestJson('POST', 'workbench/preview', body),
        loadDirectives(),
      ]);
      if (!isOutdated && !timer) show(reply);
    } catch (error) {
      setBanner(byId('failure'), error.message);
    }
  }
  isWaiting = false;
  byId('workbench-page').ariaBusy = Boolean(timer);
}

/** Keeps the chosen step on its line as lines come and go above it. */
function moveStep() {
  const count = editor.text.split('\n').length;
  const added = count - lineCount;
  lineCount = count;
  const editedLine = editor.caretLine - Math.max(added, 0);
  if (step && editedLine <= step) step = Math.max(step + added, editedLine);
}

function followEdit() {
  moveStep();
  if (editor.text === exampleRecipe) localStorage.removeItem('recipe');
  else localStorage.setItem('recipe', editor.text);
  byId('workbench-page').ariaBusy = true;
  clearTimeout(timer);
  timer = setTimeout(refresh, TYPING_PAUSE_MS);
}

function setStep(line) {
  step = line;
  byId('show-input').ariaPressed = step === 0;
  editor.showStep(step, step);
  refresh();
}

function toggleStep(line) {
  setStep(line === step ? null : line);
}

/** Adds lines where the grid's columns exist, and shows what they do. */
function addLines(lines) {
  const after = lastLineShown() ?? editor.lineCount;
  const wasStepping = step !== null;
  editor.insert(after, lines);
  showHint(lines.at(-1));
  if (wasStepping) setStep(after + lines.length);
}

function openColumnMenu(index, anchor) {
  const names = preview.columns.map(({ name }) => name);
  const name = names[index];
  const renames = renamesToReach(names, index);
  const [type] = typesOf(preview.columns[index]);
  const example = preview.rows.find((row) => row[index])?.[index] ?? '';
  const item = ({ label, line }) => {
    const directive = directiveOf(line);
    const choose = () => {
      addLines([...renames, line]);
      if (renames.length > 0)
        toast('An earlier column has the same name, so a renaming comes first.');
    };
    return { label, detail: directive.name, title: directive.doc, choose };
  };
  const groups = suggest({ name, names, type, example }).map((group) => group.map(item));
  openMenu(anchor, `Column ${names[index]}`, groups);
}

function useSample(chosen, how = {}) {
  sample = chosen;
  byId('sample-name').textContent = sample?.name ?? 'No sample';
  byId('sample-size').textContent = sample ? describeSize(sample) : '';
  for (const id of READING) byId(id).value = how[id] ?? '';
  sessionStorage.setItem('reading', JSON.stringify(how));
  try {
    sessionStorage.setItem('sample', JSON.stringify(sample));
  } catch {
    // It is too large to outlive a reload.
    sessionStorage.removeItem('sample');
  }
  setStep(null);
}

async function openFile(file) {
  if (file.name.endsWith('.recipe')) {
    editor.replaceAll(await file.text());
    setStep(null);
    return;
  }
  const chosen = await sampleOf(file);
  if (editor.text === exampleRecipe) editor.load('');
  useSample(chosen);
}

/** Part of a table would give wrong matches, so a resource is never cut. */
async function addResource(file) {
  const { base64, size, fullSize } = await sampleOf(file);
  if (size < fullSize) throw new Error(`${file.name} is too large for a preview.`);
  const stemOf = (name) => name.split('.')[0];
  for (const name of Object.keys(resources))
    if (stemOf(name) === stemOf(file.name)) delete resources[name];
  resources[file.name] = base64;
  toast(`The recipe can now use ${file.name} as '${stemOf(file.name)}'.`);
  refresh();
}

const exampleSample = async () =>
  sampleOf(new File([await fetchOwnFile('example.csv')], 'orders.csv'));

function wireControls() {
  acceptFiles(openFile);
  const chooser = byId('resource-file');
  byId('add-resource').onclick = () => chooser.click();
  chooser.onchange = reporting(async () => {
    const [file] = chooser.files;
    chooser.value = '';
    if (file) await addResource(file);
  });
  byId('example').onclick = reporting(async () => {
    const chosen = await exampleSample();
    if (editor.text && editor.text !== exampleRecipe)
      toast('Undo in the recipe brings yours back.');
    editor.replaceAll(exampleRecipe);
    useSample(chosen);
  });
  for (const id of READING) byId(id).onchange = () => useSample(sample, reading());
  byId('show-input').onclick = () => toggleStep(0);
  byId('show-result').onclick = () => {
    byId('tabs').querySelector('[aria-selected="true"]').focus();
    setStep(null);
  };
  byId('browse').onclick = reporting(async () => {
    const line = await browseDirectives();
    if (line) addLines([line]);
  });
  byId('download').onclick = () => offerDownloads(draft(), sample?.size < sample?.fullSize);
  byId('deploy').onclick = reporting(() => deploy(draft(), preview?.from));
}

export const startWorkbench = reporting(async () => {
  showHint('');
  exampleRecipe = await (await fetchOwnFile('example.recipe')).text();
  const recipe = localStorage.getItem('recipe');
  const kept = JSON.parse(sessionStorage.getItem('sample'));
  const isFresh = recipe === null || (recipe === '' && !kept);
  const first = kept ?? (isFresh ? await exampleSample() : null);
  editor.load(isFresh ? exampleRecipe : recipe);
  useSample(first, JSON.parse(sessionStorage.getItem('reading')) ?? {});
  wireControls();
});
