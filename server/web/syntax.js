// Colours for one line of a recipe. It is only a guess by looks: the compiler has the last word.

import { element } from './dom.js';

const KINDS = {
  comment: /^\s*(?:\/\/|--|#).*|(?<=\s)\/\/.*/,
  directive: /(?<=^\s*)[a-z][\w-]*/,
  text: /'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"/,
  column: /(?<=[\s,]):(?:[^\s,;'"{}]+|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")/,
  literal: /\b(?:\d+(?:\.\d+)?|true|false|null)\b|\b(?:exp|prop):(?=\{)/,
};
const alternatives = Object.entries(KINDS).map(([kind, { source }]) => `(?<${kind}>${source})`);
const TOKEN = new RegExp(alternatives.join('|'), 'g');
const LONGEST_COLOURED = 2000;

export function colour(text) {
  if (text.length > LONGEST_COLOURED) return [text];
  const nodes = [];
  let end = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = Object.keys(KINDS).find((name) => match.groups[name]);
    const token = element('span', { class: `syntax-${kind}` }, match[0]);
    nodes.push(text.slice(end, match.index), token);
    end = match.index + match[0].length;
  }
  return [...nodes, text.slice(end)];
}

/** Underlines the word at a diagnostic's column, which counts code points from 1. */
export function underline(text, column) {
  const start = [...text].slice(0, column - 1).join('').length;
  const [word] = text.slice(start).match(/^\S*/);
  const after = text.slice(start + word.length);
  return [...colour(text.slice(0, start)), element('mark', {}, word), after];
}
