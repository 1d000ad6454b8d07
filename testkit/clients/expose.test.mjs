// Ways in and certificates, with real gateways. The journey in a browser is in web/src/test/reach.spec.js.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as listen } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { Gateway, kit, short, until } from './gateway.mjs';
import { certificateAt, DOMAIN, freePort, Outside, visit } from './outside.mjs';

/** Returns what is outside, and a way to make gateways that use it. All end with the test. */
function world(t) {
  const outside = new Outside();
  const ends = [() => outside.stop()];
  t.after(async () => {
    for (const end of ends.reverse()) await end();
  });
  const gatewayWith = (configuration, env) => {
    const gateway = new Gateway({}, configuration);
    Object.assign(gateway.env, outside.env, env);
    ends.push(() => gateway.stop());
    return gateway;
  };
  return { outside, gatewayWith, ends };
}

async function serve(t, handler) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.after(() => server.close());
  return server.address().port;
}

const locally = async (gateway, operation) => JSON.parse(await gateway.run('call', operation));

test('Tailscale: what it lacks is named, a phone pairs through it, and it ends and returns with the gateway', async (t) => {
  const { outside, gatewayWith } = world(t);
  const status = (more) =>
    outside.write('status.json', JSON.stringify({ BackendState: 'Running', Self: { DNSName: `${DOMAIN}.` }, ...more }));
  outside.program('tailscale', `TAILNET=${outside.folder} exec node ${join(kit, 'tailscale.mjs')} "$@"`);
  const gateway = await gatewayWith('').start();
  const port = await freePort();
  const expose = () => gateway.call('expose.set', { way: 'tailscale', port });

  status({ BackendState: 'NeedsLogin' });
  assert.match((await gateway.call('expose.get')).ways[0].about, /tailscale up/);
  status({ CertDomains: null });
  await assert.rejects(expose, /MagicDNS and HTTPS/);
  status({ CertDomains: [DOMAIN] });
  outside.write('refuse', '');
  await assert.rejects(expose, /--operator/);
  rmSync(outside.path('refuse'));

  const link = await gateway.run('expose', 'tailscale', '--port', `${port}`);
  const [origin, code] = link.split('/#pair=');
  assert.equal(origin, `https://${DOMAIN}:${port}`);
  const call = (operation, body) =>
    visit(`${origin}/api/v1/${operation}`, outside.read('cert.pem'), { body, headers: { origin } });
  assert.equal((await call('session.list', {})).status, 401);
  assert.equal((await call('pairing.redeem', { code, name: 'Phone' })).status, 200);
  assert.equal((await gateway.call('audit.list')).entries[0].address, '100.64.0.7');

  await gateway.kill();
  await until(async () => !(await certificateAt(port)));
  await gateway.start();
  await until(() => certificateAt(port));
  await gateway.call('expose.off');
  assert.equal(await certificateAt(port), undefined);
});

test('each refusal of an SSH server is named', { skip: short }, async (t) => {
  const { outside, gatewayWith } = world(t);
  const gateway = await gatewayWith('').start();
  const expose = async (port, more) =>
    gateway.call('expose.set', { way: 'ssh', server: 'relay', port: port ?? (await freePort()), ...more });

  await outside.sshd('AllowTcpForwarding no');
  await assert.rejects(expose, /AllowTcpForwarding/);
  await outside.sshd('AddressFamily inet');
  await assert.rejects(expose(outside.sshPort), /refuses port \d+, since another program/);
  // A server is content if it gets the port for IPv6 alone.
  await outside.sshd();
  await assert.rejects(expose(outside.sshPort), /another program/i);
  // Without GatewayPorts, the server opens the port on 127.0.0.1 alone.
  outside.write('hosts', '127.0.0.2 far.stayline.test\n');
  await assert.rejects(expose(undefined, { domain: 'far.stayline.test' }), /GatewayPorts/);
  await outside.sshd('PubkeyAuthentication no');
  await assert.rejects(expose, /refuses the login/);
  outside.write('known_hosts', '');
  await assert.rejects(expose, /host key/);
  assert.equal((await gateway.call('expose.get')).chosen, undefined);
});

test(
  "the authority's reason is in status, doctor and the inbox, and a restart does not ask again",
  { skip: short },
  async (t) => {
    const { outside, gatewayWith } = world(t);
    const gateway = gatewayWith(`${await outside.pebble(await freePort())}network.domain = '${DOMAIN}'`);
    await gateway.start();
    const reason = /The authority says: .*Failed to connect/;
    await until(async () => reason.test(await gateway.run('status')));
    assert.match(JSON.stringify(await locally(gateway, 'inbox.list')), reason);
    await gateway.kill();
    await gateway.start();
    await assert.rejects(gateway.run('doctor'), ({ stdout }) => reason.test(stdout));
    assert.equal(outside.count('Added order'), 1);
  },
);

test('two hosts share one certificate, whichever the authority reaches', { skip: short }, async (t) => {
  const { outside, gatewayWith, ends } = world(t);
  const database = mkdtempSync(join(tmpdir(), 'stayline-postgres'));
  chmodSync(database, 0o755);
  const postgres = (...words) => execFileSync(join(kit, 'postgres.sh'), words, { stdio: 'ignore' });
  const storePort = await freePort();
  postgres('start', database, `${storePort}`);
  ends.push(() => (postgres('stop', database), rmSync(database, { recursive: true })));

  const { promise: second, resolve: secondListens } = Promise.withResolvers();
  const balancer = listen(async (caller) => {
    const host = connect(await second, '127.0.0.1').on('error', () => caller.destroy());
    caller
      .on('error', () => host.destroy())
      .pipe(host)
      .pipe(caller);
  }).listen(0, '127.0.0.1');
  await once(balancer, 'listening');
  t.after(() => balancer.close());
  const store = `store.url = 'postgresql://stayline:secret@127.0.0.1:${storePort}/postgres'`;
  const shared = `${await outside.pebble(balancer.address().port)}network.domain = '${DOMAIN}'\n${store}\n`;
  const portOf = (host) => Number(new URL(host.url).port);

  const first = await gatewayWith(`${shared}host.name = 'first'`).start();
  await until(() => outside.count('Added order'));
  const hosts = [first, await gatewayWith(`${shared}host.name = 'second'`).start()];
  secondListens(portOf(hosts[1]));
  const issued = (host) =>
    until(async () => {
      const shown = await certificateAt(portOf(host));
      return shown.subjectaltname === `DNS:${DOMAIN}` && shown.fingerprint256;
    });
  hosts.push(await gatewayWith(`${shared}host.name = 'late'`).start());
  assert.equal(new Set(await Promise.all(hosts.map(issued))).size, 1);
  assert.equal(outside.count('Issued certificate'), 1);
  const settings = execFileSync(join(kit, 'postgres.sh'), [
    'sql',
    database,
    `${storePort}`,
    'postgres',
    "SELECT * FROM settings WHERE name LIKE 'certificate%'",
  ]).toString();
  assert.match(settings, /validUntil/);
  assert.doesNotMatch(settings, /PRIVATE KEY/);
});

test('npm installs the pinned version into the home, and the agent runs confined', async (t) => {
  const { outside, gatewayWith } = world(t);
  const [name, version] = ['@github/copilot', '1.0.102'];
  const manifest = { name, version, bin: { copilot: 'agent.mjs' }, scripts: { postinstall: 'exit 1' } };
  mkdirSync(outside.path('package'));
  writeFileSync(outside.path('package/package.json'), JSON.stringify(manifest));
  writeFileSync(outside.path('package/agent.mjs'), `#!/usr/bin/env node\nimport '${join(kit, 'probe-agent.mjs')}';\n`);
  const archive = execFileSync('tar', ['-cz', 'package'], { cwd: outside.folder });
  const port = await serve(t, ({ url }, reply) => {
    const versions = { [version]: { ...manifest, dist: { tarball: `http://127.0.0.1:${port}/agent.tgz` } } };
    reply.end(url === '/agent.tgz' ? archive : JSON.stringify({ name, versions }));
  });
  const npm = {
    npm_config_registry: `http://127.0.0.1:${port}`,
    NPM_CONFIG_REGISTRY: `http://127.0.0.1:${port}`,
    npm_config_cache: outside.path('cache'),
  };
  const gateway = await gatewayWith('', npm).start();
  const copilot = async () => (await gateway.call('agent.list')).agents.find((agent) => agent.name === 'copilot');

  assert.equal((await copilot()).installs, `${name}@${version}`);
  assert.match(await gateway.run('agents', 'install', 'copilot'), /Next: stayline login copilot/);
  assert((await copilot()).executable.startsWith(gateway.env.STAYLINE_HOME));
  const session = await gateway.call('session.create', { agent: 'copilot', cwd: outside.path('package') });
  assert.notEqual((await gateway.call('session.get', { sessionId: session.sessionId })).sandbox, 'off');
});
