import js from '@eslint/js';
import globals from 'globals';

const BROWSER_CODE = 'server/web/**';
const MARKUP = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'];

export default [
  { ignores: ['build/', 'build-*/'] },
  js.configs.recommended,
  { rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', 'no-eval': 'error' } },
  { ignores: [BROWSER_CODE], languageOptions: { globals: globals.nodeBuiltin } },
  {
    files: [BROWSER_CODE],
    languageOptions: { globals: globals.browser },
    rules: {
      'no-restricted-properties': [
        'error',
        ...MARKUP.map((property) => ({ property, message: 'Data is text, never markup.' })),
      ],
    },
  },
  { files: ['examples/**', 'tests/bench/race/jobs/**'], languageOptions: { sourceType: 'script' } },
  // These hand functions to the page.
  { files: ['tests/browser/**'], languageOptions: { globals: globals.browser } },
];
