// Getting a sample from the user. A sample is `{name, base64, size, fullSize}`.

import { ask, fieldOf } from './dialog.js';
import { byId, reporting } from './dom.js';

const KIB = 1024;
const MOST_BYTES = 4 * KIB * KIB;
const UNCUTTABLE = /\.(json|xml|gz|zst|bz2|xz|zip|avro|parquet|xls[xm]?)$/i;
const LINE_FEED = 10;

function formatSize(bytes) {
  if (bytes < KIB) return `${bytes} bytes`;
  return bytes < KIB * KIB
    ? `${(bytes / KIB).toFixed(1)} KiB`
    : `${(bytes / KIB / KIB).toFixed(1)} MiB`;
}

export const describeSize = ({ size, fullSize }) =>
  size < fullSize ? `first ${formatSize(size)} of ${formatSize(fullSize)}` : formatSize(size);

function toBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(',')[1] ?? '');
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(new Blob([blob]));
  });
}

/** Of a large file, takes the whole lines at its start. */
export async function sampleOf(file) {
  let size = file.size;
  if (size > MOST_BYTES) {
    const start = new Uint8Array(await file.slice(0, MOST_BYTES).arrayBuffer());
    size = UNCUTTABLE.test(file.name) ? 0 : start.lastIndexOf(LINE_FEED) + 1;
    if (size === 0) {
      throw new Error(
        `${file.name} is over ${formatSize(MOST_BYTES)} and cannot be cut at a line.`,
      );
    }
    // In UTF-16LE, a line feed has a second byte.
    if (size % 2 === 1 && start[size] === 0) size++;
  }
  return {
    name: file.name,
    base64: await toBase64(file.slice(0, size)),
    size,
    fullSize: file.size,
  };
}

/** Pasted text has no name to tell its format, so its first line does. */
function pastedFile(text) {
  const [firstLine] = text.trimStart().split('\n', 1);
  const [, extension] = [
    [/^\{.*\}\s*$/, 'jsonl'],
    [/^(\{|\[\s*([{"\]]|$))/, 'json'],
    [/\t/, 'tsv'],
    [/,/, 'csv'],
    [/^/, 'txt'],
  ].find(([looks]) => looks.test(firstLine));
  return new File([text], `pasted.${extension}`);
}

function acceptDrops(take) {
  const hasFiles = (event) => event.dataTransfer.types.includes('Files');
  addEventListener('dragover', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.add('dropping');
  });
  addEventListener('dragleave', () => document.body.classList.remove('dropping'));
  addEventListener('drop', (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove('dropping');
    location.hash = '#workbench';
    take(event.dataTransfer.files);
  });
}

/** Calls `onFile` for each file that is chosen, dropped or pasted. */
export function acceptFiles(onFile) {
  const take = reporting(async (files) => {
    for (const file of [...files]) await onFile(file);
  });
  const chooser = byId('file');
  byId('open').onclick = () => chooser.click();
  chooser.onchange = () => {
    take(chooser.files);
    chooser.value = '';
  };
  byId('paste').onclick = async () => {
    fieldOf('paste-dialog', 'text').value = '';
    const file = await ask('paste-dialog', ({ text }) => pastedFile(text));
    if (file) take([file]);
  };
  addEventListener('paste', ({ target, clipboardData }) => {
    if (byId('workbench-page').hidden || target.closest?.('textarea, dialog')) return;
    const text = clipboardData.getData('text');
    take(text ? [pastedFile(text)] : clipboardData.files);
  });
  acceptDrops(take);
}
