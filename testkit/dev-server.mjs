// A development server that says what it was sent. It takes a port, or picks one, and prints it.
import { createServer } from 'node:http';

const server = createServer((request, response) => {
  const { port } = server.address();
  if (request.url === '/away') {
    response.writeHead(302, {
      location: `http://localhost:${port}/here?a`,
      'set-cookie': ['app=1; Domain=localhost', 'stayline-forged=1'],
    });
    response.end();
  } else if (request.url === '/stream') {
    response.write('first\n');
  } else if (request.method === 'POST') {
    request.pipe(response);
  } else {
    response.end(JSON.stringify(request.headers));
  }
});
server.listen(Number(process.argv[2] ?? 0), '127.0.0.1', () => console.log(`port ${server.address().port}.`));
