// Stands in for the `tailscale` program, as its documentation describes `status --json` and a foreground `serve`.
// $TAILNET is a folder with status.json, and the node's cert.pem and key.pem. With a file `refuse`, serving fails.
import { existsSync, readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { join } from 'node:path';

const file = (name) => join(process.env.TAILNET, name);
const [verb, option, target] = process.argv.slice(2);

if (verb === 'status' && option === '--json') {
  process.stdout.write(readFileSync(file('status.json')));
} else if (existsSync(file('refuse'))) {
  console.error(
    "Access denied: serve config denied\n\nTo not require root, use 'sudo tailscale set --operator=$USER' once.",
  );
  process.exit(1);
} else if (/^(serve|funnel)$/.test(verb) && option.startsWith('--https=')) {
  const port = Number(option.slice('--https='.length));
  const name = JSON.parse(readFileSync(file('status.json'))).Self.DNSName.slice(0, -1);
  createServer({ cert: readFileSync(file('cert.pem')), key: readFileSync(file('key.pem')) }, (from, reply) => {
    const headers = { ...from.headers, 'x-forwarded-for': '100.64.0.7', 'x-forwarded-proto': 'https' };
    const passed = request(target + from.url, { method: from.method, headers }, (answer) =>
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
    );
    from.pipe(passed.on('error', () => reply.writeHead(502).end()));
  }).listen(port, '127.0.0.1', () => {
    const where = verb === 'serve' ? 'within your tailnet' : 'on the internet';
    console.log(`Available ${where}:\n\nhttps://${name}:${port}/\n|-- proxy ${target}\n\nPress Ctrl+C to exit.`);
  });
} else {
  console.error(`tailscale: unknown subcommand: ${verb}`);
  process.exit(1);
}
