// How a recipe refers to a column.

const NAMEABLE = /^[\p{L}\p{N}\p{M}_.:$@-]+$/u;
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

/** A regular expression for just this text, free of spaces, quotes and sed's own punctuation. */
function literally(text) {
  const escaped = text.replace(/[^\p{L}\p{N}_-]/gu, (char) => {
    if ('.()[]*+?|'.includes(char)) return `\\${char}`;
    const hex = char.codePointAt(0).toString(16);
    return hex.length === 2 ? `\\x${hex}` : `\\x{${hex}}`;
  });
  return `^${escaped}$`;
}

/**
 * Gives `{name, renames}`: a name that means the column at `index` once the lines in `renames` have
 * run. A recipe cannot spell `Unit Price`, and of names that differ only in case it finds the first.
 */
export function reach(names, index) {
  const original = names[index];
  const isSpellable = NAMEABLE.test(original);
  const plain = original.replace(/[^\p{L}\p{N}]+/gu, '_').replace(/^_|_$/g, '') || 'column';
  const name = isSpellable ? original : unusedName(plain, names);
  const renames = isSpellable ? [] : [`columns-replace 's/${literally(original)}/${name}/'`];

  const taken = [...names, name];
  for (const earlier of names.slice(0, index)) {
    if (isSpellable ? !isSame(earlier, original) : earlier !== original) continue;
    taken.push(unusedName(`${name}_1`, taken));
    renames.push(`rename :${name} :${taken.at(-1)}`);
  }
  return { name, renames };
}

/** The column's value, in an expression. */
export const valueOf = (name) =>
  IDENTIFIER.test(name) && !RESERVED.has(name) ? name : `this.getValue('${name}')`;
