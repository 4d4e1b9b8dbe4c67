import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pageTest, startServer } from './harness.js';

const TOKEN = 'a-token-for-the-tests';
const server = await startServer();
const guarded = await startServer({ LARIAT_TOKEN: TOKEN });

const put = (path, body) => fetch(`${server.url}v1/${path}`, { method: 'PUT', body });

pageTest('a recipe is deployed, and runs as a pipeline', server, async (user, page) => {
  writeFileSync(join(server.data, 'stock.csv'), 'count\n1\nx\n3\n');
  await user.open('stock.csv', 'count\n1\n');
  await user.write('set-type :count whole');
  await user.button('Deploy…').click();
  await user.button('Deploy').click();
  assert.match(await user.text('#deploy-dialog [role="alert"]'), /Line 1: /);
  await user.button('Cancel').click();

  await user.write('set-type :count int');
  await user.button('Deploy…').click();
  await user.button('Deploy').click();
  await page.getByText('Deployed stock, version 1').waitFor();
  await user.screenshot('deployed');
  await user.button('New pipeline…').click();
  await page.getByLabel('Input', { exact: true }).fill('stock.csv');
  await page.getByLabel('Output').fill('stock.jsonl');
  await user.screenshot('new-pipeline');
  await user.button('Start').click();

  const card = page.getByRole('article', { name: 'stock' });
  await card.getByText('finished').waitFor();
  await card.getByText('4 read · 2 emitted · 1 filtered · 1 rejected').click();
  assert.equal(await card.locator('.input').textContent(), 'x');
});

pageTest('plots follow a running pipeline, which stops and starts', server, async (user, page) => {
  const lines = Array.from({ length: 200_000 }, (_, i) =>
    i % 40 ? `{"n":${i}}\n` : '{"n":"x"}\n',
  );
  writeFileSync(join(server.data, 'readings.jsonl'), lines.join(''));
  await put('programs/readings', 'set-type :n int');
  const definition = {
    program: 'readings',
    input: 'readings.jsonl',
    output: 'clean.jsonl',
    rate: 2000,
  };
  assert.ok((await put('pipelines/readings', JSON.stringify(definition))).ok);

  await page.getByRole('link', { name: 'Pipelines' }).click();
  const card = page.getByRole('article', { name: 'readings' });
  for (const kind of ['throughput', 'latency', 'workers', 'rejected']) {
    await card.locator(`.plot.${kind} strong`, { hasText: /[1-9]/ }).waitFor();
    await card.locator(`.plot.${kind} .trace[d*="L"]`).waitFor({ state: 'attached' });
  }
  await user.screenshot('pipelines');
  await card.getByRole('button', { name: 'Stop' }).click();
  await card.getByText('stopped').waitFor();
  await card.getByRole('button', { name: 'Start' }).click();
  await card.getByText('running').waitFor();
});

pageTest(
  'the token is asked for until it is right, and then kept',
  guarded,
  async (user, page) => {
    const enter = async (token) => {
      await page.getByLabel('LARIAT_TOKEN').fill(token);
      await page.keyboard.press('Enter');
    };
    await enter('wrong');
    await page.getByText('The server refused that token.').waitFor();
    await enter(TOKEN);
    await user.settle();
    await page.reload();
    await user.settle();
    assert.equal((await user.columns())[0], 'id');
  },
  { waits: false },
);
