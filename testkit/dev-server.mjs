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
// In one write, as a greeting comes to a gateway that is busy.
server.on('upgrade', (request, socket) => {
  socket.on('error', () => socket.destroy());
  socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: echo\r\n\r\nhello\n');
  socket.pipe(socket);
});
server.listen(Number(process.argv[2] ?? 0), '127.0.0.1', () => console.log(`port ${server.address().port}.`));
