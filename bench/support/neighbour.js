// What a deployment talks to: it publishes the files of a folder, and takes any webhook's message.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';

const [port, folder] = process.argv.slice(2);
createServer(async (request, response) => {
  if (request.method === 'POST') request.resume().on('end', () => response.writeHead(204).end());
  else response.end(await readFile(join(folder, basename(request.url))).catch(() => ''));
}).listen(Number(port), '127.0.0.1');
