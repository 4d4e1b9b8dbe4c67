// How a recipe refers to a column.

// The names that the recipe's scanner reads without quotes.
const PLAIN = /^[\w.:$@\-\u00a1-\u1fff\u2080-\ufebf\uff00-\u{10ffff}]+$/u;
const IDENTIFIER = /^[A-Za-z_]\w*$/;
const RESERVED = new Set(
  `and or not eq ne lt le gt ge div mod null true false new var do while for break continue return
   function if else in size empty this ctx NaN pragma`.split(/\s+/),
);

const isSame = (a, b) => a.toLowerCase() === b.toLowerCase();

export function unusedName(wanted, names) {
  let name = wanted;
  for (let n = 2; names.some((other) => isSame(other, name)); n++) name = `${wanted}_${n}`;
  return name;
}

const unicodeEscape = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** A name in quotes. `mark` may put something around what is between them. */
function quote(name, mark = (text) => text) {
  const sign = name.includes("'") && !name.includes('"') ? '"' : "'";
  const escaped = name
    .replaceAll('\\', '\\\\')
    .replaceAll(sign, `\\${sign}`)
    .replace(/[^ -\uffff]|\$(?=\{)/g, unicodeEscape);
  return `${sign}${mark(escaped)}${sign}`;
}

/** The column as a directive's argument, in quotes only if it needs them. */
export const spell = (name, mark = (text) => text) =>
  `:${PLAIN.test(name) ? mark(name) : quote(name, mark)}`;

/** The lines after which its name means the column at `index`. A recipe finds the first of the
 * names that differ only in case, so the earlier ones are renamed. */
export function renamesToReach(names, index) {
  const name = names[index];
  const taken = [...names];
  const renames = [];
  for (const earlier of names.slice(0, index)) {
    if (!isSame(earlier, name)) continue;
    taken.push(unusedName(`${name}_1`, taken));
    renames.push(`rename ${spell(name)} ${spell(taken.at(-1))}`);
  }
  return renames;
}

/** The column's value, in an expression. */
export const valueOf = (name) =>
  IDENTIFIER.test(name) && !RESERVED.has(name) ? name : `this.getValue(${quote(name)})`;
