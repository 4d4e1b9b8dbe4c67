// Cloud Storage: listing in pages, downloads by range, uploads.

import { createHash } from 'node:crypto';
import { Refusal, happens } from './faults.js';
import { Reply, startUpload } from './uploads.js';

const PAGE_ITEMS = 3;
export const objects = new Map();
let lastGeneration = 1000;

export function putObject(bucket, name, bytes) {
  const md5Hash = createHash('md5').update(bytes).digest('base64');
  const resource = {
    name,
    size: String(bytes.length),
    generation: String(++lastGeneration),
    md5Hash,
  };
  objects.set(`${bucket}/${name}`, { bucket, bytes, resource });
  return resource;
}

function list({ parts: [bucket], query }) {
  const matches = [...objects.values()]
    .filter(
      (each) => each.bucket === bucket && each.resource.name.startsWith(query.get('prefix') ?? ''),
    )
    .map((each) => each.resource)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const end = Number(query.get('pageToken')) + PAGE_ITEMS;
  const items = matches.slice(end - PAGE_ITEMS, end);
  return {
    ...(items.length > 0 && { items }),
    ...(end < matches.length && { nextPageToken: String(end) }),
  };
}

function download({ parts: [bucket, name], query, headers }) {
  const object = objects.get(`${bucket}/${name}`);
  if (
    !object ||
    (query.get('generation') ?? object.resource.generation) !== object.resource.generation
  ) {
    throw new Refusal('notFound', `No such object: ${bucket}/${name}`);
  }
  const [, first = 0, last] = /^bytes=(\d+)-(\d+)?$/.exec(headers.range ?? '') ?? [];
  const bytes = object.bytes.subarray(Number(first), last ? Number(last) + 1 : undefined);
  const reply = new Reply(
    headers.range ? 206 : 200,
    { 'x-goog-generation': object.resource.generation },
    bytes,
  );
  return Object.assign(reply, { isCutShort: happens('shortDownload') });
}

export const routes = [
  ['objects.list', 'GET /storage/v1/b/([^/]+)/o', list],
  ['objects.get', 'GET /download/storage/v1/b/([^/]+)/o/([^/]+)', download],
  [
    'objects.insert',
    'POST /upload/storage/v1/b/([^/]+)/o',
    (request) =>
      startUpload(request, (bytes) =>
        putObject(request.parts[0], request.query.get('name'), bytes),
      ),
  ],
];
