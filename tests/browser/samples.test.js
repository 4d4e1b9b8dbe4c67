import assert from 'node:assert/strict';
import { gzipSync } from 'node:zlib';
import { pageTest, startServer } from './harness.js';

const server = await startServer();

pageTest('a sample can be dropped or pasted', server, async (user, page) => {
  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer();
    transfer.items.add(new File(['a\tb\n1\t2\n'], 'dropped.tsv'));
    transfer.items.add(new File(['swap :a :b\r\n'], 'dropped.recipe'));
    return transfer;
  });
  await page.dispatchEvent('body', 'drop', { dataTransfer });
  await page.locator('#lines').getByText('swap').waitFor();
  await user.waitForSample('dropped.tsv');
  assert.deepEqual(await user.columns(), ['b', 'a']);

  await user.write('');
  await user.button('Paste…').click();
  await page.fill('#paste-dialog textarea', '{"a":1,"b":null}\n{"a":"null"}\n{"a":null,"b":1.5}\n');
  await user.button('Use it').click();
  await user.waitForSample('pasted.jsonl');
  assert.deepEqual(await user.rows(), [
    ['1', null],
    ['null', null],
    [null, '1.5'],
  ]);
  assert.deepEqual(await user.texts('.column .type'), ['long | string', 'double']);
  assert.deepEqual(await user.texts('.column .nulls'), ['33% null', '67% null']);

  await page.selectOption('#from', 'lines');
  await user.settle();
  assert.deepEqual(await user.columns(), ['body']);
});

pageTest('a join is previewed with a file that the user adds', server, async (user, page) => {
  await user.open('orders.csv', 'store\n7\n7\n');
  await user.write("join 'stores' :store :id\ngroup-by :city 'n:Count(*)'");
  assert.match(await user.text('#step-text'), /Resource/);
  const buffer = Buffer.from('id,city\n7,Oslo\n');
  await page.setInputFiles('#resource-file', { name: 'stores.csv', mimeType: 'text/csv', buffer });
  await page.locator('#toast').getByText('stores.csv').waitFor();
  await user.settle();
  assert.deepEqual(await user.rows(), [['Oslo', '2']]);
});

pageTest('files are read as lariat run reads them', server, async (user, page) => {
  await user.open('wide.csv', Buffer.from('\ufeffcafé,n\r\nthé,1\r\n', 'utf16le'));
  assert.match(await user.text('#failure'), /UTF-16/);
  await page.selectOption('#encoding', 'utf-16');
  await user.settle();
  assert.deepEqual([await user.columns(), await user.rows()], [['café', 'n'], [['thé', '1']]]);
  await user.open('titled.csv', 'Stock\n\na|b\n1,5|2\n');
  await page.selectOption('#delimiter', '|');
  await page.fill('#skip_lines', '2');
  await page.keyboard.press('Enter');
  await user.settle();
  assert.deepEqual(await user.rows(), [['1,5', '2']]);
  await user.open('packed.csv.gz', gzipSync('n\n7\n'));
  assert.deepEqual(await user.rows(), [['7']]);
  await user.open('cut.csv.gz', gzipSync('n\n7\n').subarray(0, 12));
  assert.match(await user.text('#failure'), /cut\.csv\.gz/);
  await user.open('empty.csv', '');
  assert.match(await user.text('#rows'), /No records/);
});

pageTest(
  'a large file is cut, and rows are drawn as they are reached',
  server,
  async (user, page) => {
    const lines = Array.from({ length: 50_000 }, (_, i) => `${i + 1},${'x'.repeat(100)}\n`);
    await user.open('large.csv', `n,text\n${lines.join('')}`);
    assert.match(await user.text('#sample-size'), /^first 4\.0 MiB of/);
    assert.match(await user.text('#counts'), /^First 10,000 records/);
    await page.click('.grid td');
    for (const key of ['Control+End', 'Home']) await page.keyboard.press(key);
    assert.equal(await user.text('#cell'), 'n: 1000');
  },
);

pageTest('markup stays text everywhere', server, async (user, page) => {
  const markup = '<b>bold</b><img src=x>';
  await user.open('<b>.jsonl', `${JSON.stringify({ [markup]: markup })}\n${markup}\n`);
  await user.write(`// ${markup}\nset-type :a '${markup}'`);
  assert.deepEqual([await user.columns(), await user.rows()], [[markup], [[markup]]]);
  assert.equal(await user.text('#rejected .input'), markup);
  await page.click('.grid td');
  await page.click('th.column');
  assert.equal(await page.locator('b, img[src="x"]').count(), 0);
});
