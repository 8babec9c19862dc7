// A server that reads each request to its end, and does nothing with it.
import { createServer } from 'node:http';

createServer((request, response) => request.resume().on('end', () => response.end('{}'))).listen(
  Number(process.argv[2]),
  '127.0.0.1',
);
