// The floor of the console: `PORT STORE QUERY…`. A POST to `/N` is answered with the rows of query N.
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { bareStore } from './bare-store.js';

const [port, store, ...queries] = process.argv.slice(2);
const reads = queries.map((await bareStore(store)).prepare);

createServer(async (request, response) => {
  if (request.method === 'GET') return response.end();
  const rows = await reads[request.url.slice(1)](...JSON.parse(await text(request)));
  response.end(`{"count":${rows.length},"rows":[${rows.map(({ json }) => json)}]}`);
}).listen(Number(port), '127.0.0.1');
