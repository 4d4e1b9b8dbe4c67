// The types of the grid's columns.

export const INTEGERS = ['short', 'int', 'long'];
export const NUMBERS = [...INTEGERS, 'float', 'double', 'decimal'];
export const TEMPORALS = ['date', 'time', 'datetime', 'timestamp'];

/** The types of a column's values, commonest first. */
export function typesOf({ types }) {
  const names = Object.keys(types).sort((a, b) => types[b] - types[a]);
  return names.length > 0 ? names : ['null'];
}
