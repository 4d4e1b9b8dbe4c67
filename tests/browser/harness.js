// A server on loopback and a browser for one file of tests, and a fresh page for each test.

import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { chromium } from 'playwright-core';

const PATIENCE_MS = 60_000;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    '--disable-background-networking',
    '--disable-component-update',
    '--disable-gpu',
    '--disable-quic',
    '--disable-sync',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
  ],
});
const cleanups = [() => browser.close()];
after(async () => {
  for (const cleanup of cleanups) await cleanup();
});

/** Gives `{url, data}`, where `data` is the folder that pipelines may use. */
export async function startServer(environment = {}) {
  const [state, data] = ['state', 'data'].map((name) =>
    mkdtempSync(join(tmpdir(), `lariat-${name}-`)),
  );
  const server = spawn(
    process.env.LARIAT,
    ['serve', '--listen', '127.0.0.1:0', '--state', state, '--data-root', data],
    { env: environment, stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const exit = once(server, 'exit');
  cleanups.push(async () => {
    server.kill();
    const [status] = await exit;
    for (const folder of [state, data]) rmSync(folder, { recursive: true });
    assert.equal(status, 0);
  });
  const url = await new Promise((resolve, reject) => {
    const log = [];
    createInterface({ input: server.stderr }).on('line', (line) => {
      log.push(line);
      const [address] = line.match(/127\.0\.0\.1:\d+/) ?? [];
      if (address) resolve(`http://${address}/`);
    });
    exit.then(() => reject(new Error(`the server ended:\n${log.join('\n')}`)));
  });
  return { url, data };
}

/** What a user does and sees. Each action waits until the preview has caught up. */
class User {
  constructor(page) {
    this.page = page;
  }

  settle() {
    return this.page.waitForSelector('#workbench-page[aria-busy="false"]', { state: 'attached' });
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  async open(name, content) {
    await this.page.setInputFiles('#file', { name, mimeType: '', buffer: Buffer.from(content) });
    await this.waitForSample(name);
  }

  async waitForSample(name) {
    await this.page.locator('#sample-name').getByText(name, { exact: true }).waitFor();
    await this.settle();
  }

  async write(recipe) {
    await this.page.fill('#recipe', recipe);
    await this.settle();
  }

  async chooseForColumn(index, label) {
    await this.page.locator('th.column').nth(index).click();
    await this.page.getByRole('menuitem', { name: label }).click();
    await this.settle();
  }

  async download(label) {
    await this.button('Download').click();
    const [file] = await Promise.all([
      this.page.waitForEvent('download'),
      this.page.getByRole('menuitem', { name: label }).click(),
    ]);
    return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
  }

  text(selector) {
    return this.page.textContent(selector);
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  recipe() {
    return this.page.inputValue('#recipe');
  }

  columns() {
    return this.texts('.column .name');
  }

  rows() {
    return this.page.$$eval('.grid tbody tr', (rows) =>
      rows.map((row) =>
        [...row.cells].slice(1).map((cell) => (cell.matches('.null') ? null : cell.textContent)),
      ),
    );
  }

  async screenshot(name) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: join(folder, `${name}.png`) });
  }
}

/** A test that also fails on a script error, a breach of the page's policy or an outside request. */
export function pageTest(name, server, body, { waits = true, ...options } = {}) {
  test(name, async (t) => {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 800 },
      ...options,
    });
    t.after(() => context.close());
    const page = await context.newPage();
    page.setDefaultTimeout(PATIENCE_MS);
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.stack));
    page.on('console', (message) => {
      const isRefusedRequest = message.text().startsWith('Failed to load resource');
      if (message.type() === 'error' && !isRefusedRequest) faults.push(message.text());
    });
    page.on('request', (request) => {
      if (!request.url().includes(server.url)) faults.push(`a request for ${request.url()}`);
    });
    const user = new User(page);
    try {
      await page.goto(server.url);
      if (waits) await user.settle();
      await body(user, page);
    } finally {
      assert.deepEqual(faults, []);
    }
  });
}
