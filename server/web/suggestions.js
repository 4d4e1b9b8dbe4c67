// The directives that a column's menu offers.

import { editable } from './editor.js';
import { spell, unusedName, valueOf } from './names.js';
import { INTEGERS, NUMBERS } from './types.js';

const DATE_PATTERNS = [
  [/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}[Z+-]/, "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"],
  [/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d[Z+-]/, "yyyy-MM-dd'T'HH:mm:ssXXX"],
  [/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d/, "yyyy-MM-dd'T'HH:mm:ss"],
  [/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d/, 'yyyy-MM-dd HH:mm:ss'],
  [/^\d\d?\/\d\d?\/\d{4} \d\d?:\d\d/, 'dd/MM/yyyy HH:mm'],
  [/^\d\d?\/\d\d?\/\d{4}/, 'dd/MM/yyyy'],
  [/^/, 'yyyy-MM-dd'],
];

/** Each item is a label, a line, and perhaps the types that it is for. */
function catalogue({ name, names, example }) {
  const column = spell(name);
  const value = valueOf(name);
  const fresh = (suffix) => spell(unusedName(`${name}_${suffix}`, names), editable);
  // A text has no escapes, so it leaves out what would end it or start a macro.
  const shown = name.replace(/[^ -\uffff]|['\\{]/g, ' ');
  const quoted = (text) => `'${editable(text)}'`;
  const [, datePattern] = DATE_PATTERNS.find(([looks]) => looks.test(example));
  const hasHeader = name === 'body' ? ' true' : '';
  const isBlank = `${value} == null || ${value} == ''`;
  const text = ['string'];
  return [
    [
      ['Rename…', `rename ${column} ${fresh('new')}`],
      ['Copy…', `copy ${column} ${fresh('copy')}`],
      ['Drop', `drop ${column}`],
      ['Keep only this', `keep ${column}`],
      ['Compute…', `set-column ${column} exp:{${editable(value)}}`],
    ],
    [
      ['Parse as CSV', `parse-as-csv ${column} ${quoted(',')}${hasHeader}`, text],
      ['Parse as JSON', `parse-as-json ${column} 1`, ['string', 'json']],
      ['Parse as a date…', `parse-as-simple-date ${column} "${editable(datePattern)}"`, text],
      ['Parse as a number…', `parse-as-number ${column} ${quoted('de-DE')}`, text],
      ['Parse as Unix time…', `parse-timestamp ${column} ${quoted('seconds')}`, INTEGERS],
      ['Parse as Excel', `parse-as-excel ${column} '0' true`, ['bytes']],
      ['Parse as an Avro file', `parse-as-avro-file ${column}`, ['bytes']],
      ['Decode as text…', `set-charset ${column} ${quoted('UTF-8')}`, ['bytes']],
      [
        'Select by path…',
        `json-path ${column} ${spell(unusedName(`${name}_part`, names))} ${quoted('$')}`,
        ['json'],
      ],
      ['A row for each item', `flatten ${column}`, ['json', 'list']],
      ['A column for each field', `flatten-record ${column}`, ['record']],
      ['Format…', `format-date ${column} ${quoted('yyyy-MM-dd')}`, ['date', 'timestamp']],
      ['Format…', `format-datetime ${column} ${quoted('yyyy-MM-dd')}`, ['datetime']],
      ['To a datetime', `timestamp-to-datetime ${column}`, ['timestamp']],
      ['To a whole number', `set-type ${column} long`, ['string', 'float', 'double', 'decimal']],
      ['To a double', `set-type ${column} double`, ['string', 'decimal', ...INTEGERS]],
      ['To a decimal…', `set-type ${column} decimal ${editable('2')}`, ['string', ...NUMBERS]],
      ['To a boolean', `set-type ${column} boolean`, text],
      ['To text', `set-type ${column} string`, ['boolean', ...NUMBERS]],
    ],
    [
      ['Trim', `trim ${column}`, text],
      ['Upper case', `uppercase ${column}`, text],
      ['Lower case', `lowercase ${column}`, text],
      ['Find and replace…', `find-and-replace ${column} 's/${editable('old')}/new/g'`, text],
      ['Split into columns…', `split-to-columns ${column} ${quoted(',')}`, text],
      ['Split into rows…', `split-to-rows ${column} ${quoted(',')}`, text],
      ['Hash', `hash ${column} 'SHA-256' true`, ['string', 'bytes']],
    ],
    [
      ['Fill blanks…', `fill-null-or-empty ${column} ${quoted('unknown')}`, ['string', 'null']],
      [
        'Fill nulls…',
        `set-column ${column} exp:{${value} == null ? ${editable('0')} : ${value}}`,
        NUMBERS,
      ],
      ['Remove rows where blank', `filter-row exp:{${isBlank}} true`, text],
      ['Remove rows where null', `filter-row exp:{${value} == null} true`],
      [
        'Remove rows below…',
        `filter-row exp:{${value} != null && ${value} < ${editable('0')}} true`,
        NUMBERS,
      ],
      ['Reject rows where null', `send-to-error exp:{${value} == null} '${shown} is null'`],
    ],
  ];
}

/** Groups of `{label, line}` for a column with that `name`, `type` and `example` value. */
export function suggest(column) {
  return catalogue(column).map((group) =>
    group
      .filter(([, , types]) => !types || types.includes(column.type))
      .map(([label, line]) => ({ label, line })),
  );
}
