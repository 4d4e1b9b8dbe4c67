// Requests to the server, which asks for its token when it needs one.

import { ask, fieldOf } from './dialog.js';
import { byId } from './dom.js';

const UNAUTHORIZED = 401;

export const storedToken = () => sessionStorage.getItem('token');

let asking = null;

async function askForToken() {
  fieldOf('token-dialog', 'token').value = '';
  byId('token-note').textContent = storedToken()
    ? 'The server refused that token.'
    : 'It is kept until this tab closes.';
  await ask('token-dialog', ({ token }) => sessionStorage.setItem('token', token));
  asking = null;
}

async function failureOf(response) {
  const { error } = await response.json().catch(() => ({}));
  if (!error) return new Error(`The server answered with status ${response.status}.`);
  const details = (error.diagnostics ?? [])
    .filter(({ severity }) => severity === 'error')
    .map(({ line, message }) => `Line ${line}: ${message}`);
  return new Error([error.message, ...details].join('\n'));
}

/** A body that is not a string is sent as JSON. Throws unless the answer is a success. */
export async function request(method, path, body) {
  const isText = typeof body === 'string';
  const token = storedToken();
  const headers = { 'Content-Type': isText ? 'text/plain' : 'application/json' };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(`v1/${path}`, {
    method,
    headers,
    body: isText ? body : JSON.stringify(body),
  }).catch((cause) => {
    throw new Error('The server cannot be reached.', { cause });
  });
  if (response.ok) return response;
  if (response.status !== UNAUTHORIZED) throw await failureOf(response);
  if (token === storedToken()) await (asking ??= askForToken());
  return request(method, path, body);
}

export const requestJson = async (...args) => (await request(...args)).json();

export const fetchOwnFile = async (name) => (await fetch(`web/${name}`)).blob();
