// Cloud Storage: listing in pages, downloads by range, uploads with checksums, copies and deletions.
//
// Its settings among the faults:
//   pageItems        the size of a listing's pages
//   brokenPage       the `status` and `body` that a listing's second page has, `times` times
//   missingBuckets   their names; every other bucket exists
//   downloads        'short' or 'damaged' changes their bytes; 'whole' ignores the range
//   heldFrom         a download that starts at this byte or later waits, while this is set
//   damagedUploads   how many of the next uploads arrive with a wrong byte
//   lostFinishes     how many of the next uploads make their object and lose the reply
//   forgetsSessions  an upload that has finished is no longer known

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { Refusal, count, counts, cutConnections, faults, happens, passStall } from './faults.js';
import { Reply, startUpload } from './uploads.js';

export const objects = new Map();
const madeBuckets = {};
let lastGeneration = 1000;
let openDownloads = 0;

const md5Of = (bytes) => createHash('md5').update(bytes).digest('base64');
const withWrongByte = (bytes) => Buffer.concat([Buffer.from([bytes[0] ^ 1]), bytes.subarray(1)]);

export function putObject(bucket, name, bytes) {
  const resource = {
    name,
    size: String(bytes.length),
    generation: String(++lastGeneration),
    md5Hash: md5Of(bytes),
  };
  objects.set(`${bucket}/${name}`, { bucket, bytes, resource });
  return resource;
}

function checkBucket(bucket) {
  if (faults.missingBuckets?.includes(bucket))
    throw new Refusal('notFound', 'The specified bucket does not exist.');
}

function findObject({ parts: [bucket, name], query }) {
  checkBucket(bucket);
  const object = objects.get(`${bucket}/${name}`);
  const generation = object?.resource.generation;
  if (!object || (query.get('generation') ?? generation) !== generation)
    throw new Refusal('notFound', `No such object: ${bucket}/${name}`);
  return object;
}

function list({ parts: [bucket], query }) {
  checkBucket(bucket);
  const { pageItems = 1000, brokenPage } = faults;
  if (query.has('pageToken') && brokenPage && brokenPage.times-- > 0)
    return new Reply(brokenPage.status, {}, brokenPage.body);
  const matches = [...objects.values()]
    .filter(
      (each) => each.bucket === bucket && each.resource.name.startsWith(query.get('prefix') ?? ''),
    )
    .map((each) => each.resource)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  const end = Number(query.get('pageToken')) + pageItems;
  const items = matches.slice(end - pageItems, end);
  return {
    ...(items.length > 0 && { items }),
    ...(end < matches.length && { nextPageToken: String(end) }),
  };
}

async function passHold(first, isGone) {
  counts.maxOpenDownloads = Math.max(counts.maxOpenDownloads ?? 0, ++openDownloads);
  while (first >= (faults.heldFrom ?? Infinity) && !isGone()) await sleep(10);
  openDownloads--;
}

// A gzip-encoded object is unpacked for a client that does not accept gzip, and the range is then
// ignored. So it is if the object's type is gzip too.
async function download(request) {
  const { headers, isGone } = request;
  const [, first = 0, last] = /^bytes=(\d+)-(\d+)?$/.exec(headers.range ?? '') ?? [];
  await passHold(Number(first), isGone);
  const { bytes: stored, resource } = findObject(request);
  const isEncoded = resource.contentEncoding === 'gzip';
  if (isEncoded && !headers['accept-encoding']?.includes('gzip'))
    return new Reply(200, {}, gunzipSync(stored));
  const isWhole =
    !headers.range ||
    faults.downloads === 'whole' ||
    (isEncoded && resource.contentType === 'application/gzip');
  let bytes = isWhole ? stored : stored.subarray(Number(first), last ? Number(last) + 1 : undefined);
  if (faults.downloads === 'short') bytes = bytes.subarray(0, -1);
  if (faults.downloads === 'damaged') bytes = withWrongByte(bytes);
  const reply = new Reply(
    isWhole ? 200 : 206,
    { 'x-goog-generation': resource.generation, ...(isEncoded && { 'content-encoding': 'gzip' }) },
    bytes,
  );
  return Object.assign(reply, { isCutShort: happens('shortDownload') });
}

function insert(request) {
  const { parts: [bucket], query, json: { md5Hash, contentType } = {} } = request;
  const name = query.get('name');
  checkBucket(bucket);
  const checkPrecondition = () => {
    if (query.get('ifGenerationMatch') === '0' && objects.has(`${bucket}/${name}`))
      throw Object.assign(new Refusal('precondition', 'The object exists.'), { http: 412 });
  };
  const finish = (sent) => {
    checkPrecondition();
    const bytes = faults.damagedUploads-- > 0 ? withWrongByte(sent) : sent;
    if (md5Hash && md5Hash !== md5Of(bytes)) {
      const reason = `Provided MD5 hash "${md5Hash}" doesn't match calculated MD5 hash "${md5Of(bytes)}".`;
      throw new Refusal('invalid', reason);
    }
    count('objectMade');
    if (faults.lostFinishes-- > 0) cutConnections();
    return Object.assign(putObject(bucket, name, bytes), contentType && { contentType });
  };
  checkPrecondition();
  return startUpload(request, finish, passStall);
}

// The first call never finishes a copy, as with a large object.
function rewrite({ parts: [bucket, name, toBucket, toName], query }) {
  const generation = new URLSearchParams({ generation: query.get('sourceGeneration') });
  const { bytes } = findObject({ parts: [bucket, name], query: generation });
  checkBucket(toBucket);
  if (query.get('rewriteToken') !== 'more') return { done: false, rewriteToken: 'more' };
  return { done: true, resource: putObject(toBucket, toName, bytes) };
}

function deleteObject(request) {
  const { bucket, resource } = findObject(request);
  if ((request.query.get('ifGenerationMatch') ?? resource.generation) !== resource.generation)
    throw Object.assign(new Refusal('precondition', 'The object has changed.'), { http: 412 });
  objects.delete(`${bucket}/${resource.name}`);
  return new Reply(204, {});
}

function createBucket({ query, json }) {
  if (!faults.missingBuckets?.includes(json.name)) throw new Refusal('duplicate', 'It exists.');
  faults.missingBuckets = faults.missingBuckets.filter((name) => name !== json.name);
  madeBuckets[json.name] = { project: query.get('project'), location: json.location };
  return json;
}

function deleteBucket({ parts: [bucket] }) {
  checkBucket(bucket);
  if ([...objects.values()].some((each) => each.bucket === bucket))
    throw new Refusal('duplicate', 'The bucket is not empty.');
  faults.missingBuckets = [...(faults.missingBuckets ?? []), bucket];
  delete madeBuckets[bucket];
  return new Reply(204, {});
}

export const routes = [
  ['buckets.insert', 'POST /storage/v1/b', createBucket],
  ['buckets.delete', 'DELETE /storage/v1/b/([^/]+)', deleteBucket],
  ['objects.delete', 'DELETE /storage/v1/b/([^/]+)/o/([^/]+)', deleteObject],
  [
    'objects.rewrite',
    'POST /storage/v1/b/([^/]+)/o/([^/]+)/rewriteTo/b/([^/]+)/o/([^/]+)',
    rewrite,
  ],
  ['objects.list', 'GET /storage/v1/b/([^/]+)/o', list],
  ['objects.get', 'GET /storage/v1/b/([^/]+)/o/([^/]+)', (request) => findObject(request).resource],
  ['objects.get', 'GET /download/storage/v1/b/([^/]+)/o/([^/]+)', download],
  ['objects.insert', 'POST /upload/storage/v1/b/([^/]+)/o', insert],
  // These are for tests, so they meet no fault.
  [undefined, 'GET /control/buckets', () => madeBuckets],
  [
    undefined,
    'PATCH /control/objects/([^/]+)/(.+)',
    (request) => Object.assign(findObject(request).resource, request.json),
  ],
  [undefined, 'DELETE /control/objects/(.+)', ({ parts: [name] }) => objects.delete(name)],
];
