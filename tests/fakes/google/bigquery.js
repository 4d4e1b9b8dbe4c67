// BigQuery's REST calls: tables, insertAll and load jobs.

import avro from 'avsc';
import { Refusal, count, happens, maybeLoseReply, passStall } from './faults.js';
import { startUpload } from './uploads.js';
import { FROM_AVRO, FROM_JSON, fieldsOf, readRow, typeOf } from './values.js';

const MAX_INSERTED = { bytes: 10_000_000, rows: 50_000, idLength: 128 };
const LOGICAL_TYPES = {
  NUMERIC: 'decimal',
  BIGNUMERIC: 'decimal',
  DATE: 'date',
  TIME: 'time-micros',
  DATETIME: 'local-timestamp-micros',
  TIMESTAMP: 'timestamp-micros',
};

export const tables = new Map();
const jobs = new Map();

export function findTable(project, dataset, table) {
  const found = tables.get(`${project}/${dataset}/${table}`);
  if (!found) throw new Refusal('notFound', `Not found: Table ${project}:${dataset}.${table}`);
  return found;
}

export function store(table, rows) {
  table.count += rows.length;
  if (table.keepsRows) for (const row of rows) table.rows.push(row);
  maybeLoseReply();
}

// Gives the sound rows, and the index and reason of each other one.
export function sortRows(table, rows, read) {
  const [sound, refused] = [[], []];
  rows.forEach((row, index) => {
    try {
      sound.push(read(row));
    } catch ({ message }) {
      refused.push({ index, message });
    }
  });
  return { sound, refused };
}

function createTable({ json }) {
  const { projectId, datasetId, tableId } = json.tableReference;
  const name = `${projectId}/${datasetId}/${tableId}`;
  if (tables.has(name)) throw new Refusal('duplicate', `Already exists: ${name}`);
  const keepsRows = json.keepsRows ?? true;
  tables.set(name, { schema: json.schema, rows: [], count: 0, insertIds: new Set(), keepsRows });
  return json;
}

async function insertAll({ parts, json, body, isGone }) {
  const table = findTable(...parts);
  if (
    body.length > MAX_INSERTED.bytes ||
    json.rows.length > MAX_INSERTED.rows ||
    json.rows.some(({ insertId }) => !(insertId?.length <= MAX_INSERTED.idLength))
  ) {
    throw new Refusal('invalid', 'The request is too large, or an insert id is bad.');
  }
  await passStall(isGone);
  const { sound, refused } = sortRows(table, json.rows, (row) => [
    row.insertId,
    readRow(table.schema.fields, row.json, FROM_JSON),
  ]);
  if (refused.length > 0 && !json.skipInvalidRows) {
    const reasons = new Map(
      refused.map(({ index, message }) => [index, { reason: 'invalid', message }]),
    );
    return {
      insertErrors: json.rows.map((_, index) => ({
        index,
        errors: [reasons.get(index) ?? { reason: 'stopped' }],
      })),
    };
  }
  const fresh = sound.filter(
    ([id]) => !table.keepsRows || (!table.insertIds.has(id) && table.insertIds.add(id)),
  );
  store(
    table,
    fresh.map(([, row]) => row),
  );
  return {
    insertErrors: refused.map(({ index, message }) => ({
      index,
      errors: [{ reason: 'invalid', message }],
    })),
  };
}

const BIG_LONG = avro.types.LongType.__with({
  fromBuffer: (bytes) => bytes.readBigInt64LE(),
  toBuffer: (number) => Buffer.from(BigInt64Array.of(number).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (number) => typeof number === 'bigint',
  compare: (a, b) => Number(a - b),
});

function checkLogicalTypes(fields, record) {
  for (const { name, type } of record.fields) {
    const field = fields.find((each) => each.name.toLowerCase() === name.toLowerCase());
    const plain = [type].flat().find((branch) => branch !== 'null');
    const element = plain.items ?? plain;
    if (fieldsOf(field)) checkLogicalTypes(fieldsOf(field), element);
    else if (element.logicalType !== LOGICAL_TYPES[typeOf(field)])
      throw new Error(`${name} has the wrong logical type`);
  }
}

async function readAvro(table, bytes) {
  const decoder = new avro.streams.BlockDecoder({
    parseHook(schema) {
      checkLogicalTypes(table.schema.fields, schema);
      const typeHook = (type) => ((type.type ?? type) === 'long' ? BIG_LONG : undefined);
      return avro.Type.forSchema(schema, { typeHook, wrapUnions: false });
    },
  });
  decoder.end(bytes);
  const rows = [];
  for await (const row of decoder) rows.push(readRow(table.schema.fields, row, FROM_AVRO));
  return rows;
}

async function runLoad(job, bytes) {
  const {
    destinationTable: to,
    sourceFormat,
    useAvroLogicalTypes,
    writeDisposition,
  } = job.configuration.load;
  try {
    await passStall(() => false);
    if (happens('failedJob')) throw new Refusal('unavailable', 'Injected: the job failed.');
    if (happens('invalidJob')) throw new Error('Injected: the table has changed.');
    if (sourceFormat !== 'AVRO' || !useAvroLogicalTypes)
      throw new Error('Only Avro with logical types is read.');
    const table = findTable(to.projectId, to.datasetId, to.tableId);
    const rows = await readAvro(table, bytes);
    if (writeDisposition === 'WRITE_TRUNCATE_DATA') Object.assign(table, { rows: [], count: 0 });
    store(table, rows);
    job.status = { state: 'DONE' };
  } catch ({ reason = 'invalid', message }) {
    job.status = { state: 'DONE', errorResult: { reason, message } };
  }
}

function startLoad(request) {
  const job = request.json;
  const { jobId } = job.jobReference;
  const refuseRepeat = () => {
    if (jobs.has(jobId)) throw new Refusal('duplicate', `Already exists: Job ${jobId}`);
  };
  if (!/^[\w-]{1,1024}$/.test(jobId)) throw new Refusal('invalid', 'The job id is bad.');
  refuseRepeat();
  return startUpload(request, (bytes) => {
    refuseRepeat();
    count('loadJob');
    jobs.set(jobId, Object.assign(job, { status: { state: 'RUNNING' } }));
    setTimeout(() => runLoad(job, bytes), 20);
    maybeLoseReply();
    return job;
  });
}

function getJob({ parts: [, jobId], query }) {
  if (!jobs.has(jobId) || query.get('location') !== 'asia-northeast1')
    throw new Refusal('notFound', `Not found: Job ${jobId}`);
  return jobs.get(jobId);
}

const DATASET = '/bigquery/v2/projects/([^/]+)/datasets/([^/]+)';
export const routes = [
  [
    'tables.get',
    `GET ${DATASET}/tables/([^/]+)`,
    ({ parts }) => ({ schema: findTable(...parts).schema, location: 'asia-northeast1' }),
  ],
  ['tables.insert', `POST ${DATASET}/tables`, createTable],
  ['insertAll', `POST ${DATASET}/tables/([^/]+)/insertAll`, insertAll],
  ['jobs.insert', 'POST /upload/bigquery/v2/projects/([^/]+)/jobs', startLoad],
  ['jobs.get', 'GET /bigquery/v2/projects/([^/]+)/jobs/([^/]+)', getJob],
];
