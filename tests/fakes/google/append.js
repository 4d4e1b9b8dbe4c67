// BigQuery's Storage Write API, on the default stream.

import protobuf from 'protobufjs';
import { findTable, sortRows, store } from './bigquery.js';
import { Refusal, admit, passStall } from './faults.js';
import { FROM_PROTO, fieldsOf, readRow, typeOf } from './values.js';

const WIRE_TYPES = {
  BYTES: 'bytes',
  INTEGER: 'int64',
  TIMESTAMP: 'int64',
  FLOAT: 'double',
  BOOLEAN: 'bool',
  DATE: 'int32',
};

// The descriptor must stand alone, and give each column a type that the column takes.
function messageType(descriptor, fields, root = descriptor) {
  const type = new protobuf.Type(descriptor.name);
  for (const { name, number, label, type: kind, typeName } of descriptor.field) {
    const field = fields.find((each) => each.name.toLowerCase() === name.toLowerCase());
    const nested = [...descriptor.nestedType, ...root.nestedType].find(
      (each) => each.name === typeName,
    );
    const wire = kind.replace('TYPE_', '').toLowerCase();
    const isRepeated = label === 'LABEL_REPEATED';
    const fits =
      field &&
      isRepeated === (field.mode === 'REPEATED') &&
      (fieldsOf(field) ? nested : wire === (WIRE_TYPES[typeOf(field)] ?? 'string'));
    if (!fits) throw new Refusal('invalid', `The field ${name} does not match the table.`);
    if (nested) type.add(messageType(nested, fieldsOf(field), root));
    type.add(
      new protobuf.Field(
        name,
        number,
        nested ? typeName : wire,
        isRepeated ? 'repeated' : 'optional',
      ),
    );
  }
  return type;
}

export const BigQueryWrite = {
  AppendRows(call, authorization) {
    let table, type;
    return async ({ writeStream, protoRows }) => {
      admit('AppendRows', authorization);
      if (!table) {
        const parts = /^projects\/(.+)\/datasets\/(.+)\/tables\/(.+)\/streams\/_default$/.exec(
          writeStream,
        );
        const routing = call.metadata.get('x-goog-request-params')[0];
        if (
          !parts ||
          !protoRows.writerSchema ||
          routing !== `write_stream=${encodeURIComponent(writeStream)}`
        ) {
          throw new Refusal('invalid', 'A call needs its stream, schema and routing header.');
        }
        table = findTable(...parts.slice(1));
        type = messageType(protoRows.writerSchema.protoDescriptor, table.schema.fields);
        new protobuf.Root().add(type);
        type.root.resolveAll();
      }
      await passStall(() => call.cancelled);
      const read = (bytes) => readRow(table.schema.fields, type.decode(bytes), FROM_PROTO);
      const { sound, refused } = sortRows(table, protoRows.rows.serializedRows, read);
      if (refused.length > 0) {
        // The list is not promised to be whole.
        const rowErrors = refused.slice(0, 20).map((error) => ({ ...error, code: 1 }));
        call.write({ error: { code: 3, message: 'Some rows are bad.' }, rowErrors });
        return;
      }
      store(table, sound);
      call.write({ appendResult: {} });
    };
  },
};
