// What stands between a gateway and a phone, all on loopback: a real sshd, and Pebble as the certificate authority.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { createServer } from 'node:net';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { connect } from 'node:tls';
import { until } from './gateway.mjs';

export const DOMAIN = 'desk.stayline.test';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Returns the certificate that a port shows, or nothing if it does not answer. */
export async function certificateAt(port) {
  const socket = connect({ host: '127.0.0.1', port, servername: DOMAIN, rejectUnauthorized: false });
  try {
    await once(socket, 'secureConnect');
    return socket.getPeerCertificate();
  } catch {
    return undefined;
  } finally {
    socket.destroy();
  }
}

/** Sends a request to a name that is on loopback, trusting only `ca`. */
export async function visit(url, ca, { body, headers } = {}) {
  const lookup = (name, options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]);
  const sent = request(url, { ca, lookup, headers, agent: false, method: body ? 'POST' : 'GET' });
  const [reply] = await once(sent.end(body && JSON.stringify(body)), 'response');
  return { status: reply.statusCode, headers: reply.headers, text: await text(reply) };
}

export class Outside {
  folder = mkdtempSync(join(tmpdir(), 'stayline-outside'));
  #running = new Map();

  constructor() {
    const run = (program, words) => execFileSync(program, words.split(' '), { cwd: this.folder, stdio: 'pipe' });
    run(
      'openssl',
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=outside -keyout key.pem -out cert.pem -addext subjectAltName=IP:127.0.0.1,DNS:${DOMAIN}`,
    );
    for (const key of ['host', 'user']) run('ssh-keygen', `-q -t ed25519 -N  -f ${key}`);
    this.write('hosts', `127.0.0.1 localhost ${DOMAIN}\n`);
    mkdirSync(this.path('bin'));
    this.program('ssh', `exec /usr/bin/ssh -F ${this.path('ssh_config')} "$@"`);
  }

  path = (name) => join(this.folder, name);
  read = (name) => readFileSync(this.path(name), 'utf8');
  write = (name, content, mode = 0o600) => writeFileSync(this.path(name), content, { mode });
  program = (name, script) => this.write(`bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);

  /** For a gateway that uses these, and resolves no other name. */
  get env() {
    return {
      PATH: `${this.path('bin')}:${process.env.PATH}`,
      SSL_CERT_FILE: this.path('cert.pem'),
      JAVA_TOOL_OPTIONS: `${process.env.JAVA_TOOL_OPTIONS ?? ''} -Djdk.net.hosts.file=${this.path('hosts')}`,
      NO_PROXY: '*',
      no_proxy: '*',
    };
  }

  async #start(program, words, ready, env = {}) {
    await this.#end(program);
    const child = spawn(program, words, { cwd: this.folder, env: { ...process.env, ...env } });
    const started = { child, said: '', exited: once(child, 'exit') };
    this.#running.set(program, started);
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (started.said += data));
    await until(() => {
      if (child.exitCode !== null) throw new Error(started.said);
      return started.said.includes(ready);
    });
  }

  async #end(program) {
    const started = this.#running.get(program);
    if (started?.child.kill()) await started.exited;
  }

  /** Starts a server that ssh knows as `relay`, or starts it again with other settings. */
  async sshd(settings = '') {
    this.sshPort ??= await freePort();
    if (userInfo().uid === 0) mkdirSync('/run/sshd', { recursive: true });
    this.write(
      'sshd_config',
      `ListenAddress 127.0.0.1:${this.sshPort}\nHostKey ${this.path('host')}\nAuthorizedKeysFile ${this.path('user.pub')}
      PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n${settings}\n`,
    );
    this.write('known_hosts', `[127.0.0.1]:${this.sshPort} ${this.read('host.pub')}`);
    this.write(
      'ssh_config',
      `Host relay\nHostName 127.0.0.1\nPort ${this.sshPort}\nIdentityFile ${this.path('user')}\nIdentitiesOnly yes
      UserKnownHostsFile ${this.path('known_hosts')}\n`,
    );
    await this.#start('/usr/sbin/sshd', ['-De', '-f', this.path('sshd_config')], 'Server listening');
  }

  /** Kills the server's end of every connection. */
  cutTunnels() {
    const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    const below = (pid) => childrenOf(pid).flatMap((child) => [...below(child), child]);
    const ends = below(this.#running.get('/usr/sbin/sshd').child.pid);
    if (ends.length === 0) throw new Error('There is no tunnel');
    execFileSync('/bin/sh', ['-c', `kill -9 ${ends.join(' ')} || true`], { stdio: 'ignore' });
  }

  /** Starts an authority that looks for every name at `tlsPort` of this machine. */
  async pebble(tlsPort, seconds = 90 * 86_400) {
    const address = async () => `127.0.0.1:${await freePort()}`;
    const dns = await address();
    const off = ['http01', 'https01', 'tlsalpn01', 'defaultIPv6'].map((name) => `-${name}=`);
    await this.#start(
      'pebble-challtestsrv',
      [`-dns01=${dns}`, `-management=${await address()}`, ...off],
      'Starting management',
    );
    const pebble = {
      listenAddress: await address(),
      managementListenAddress: await address(),
      certificate: 'cert.pem',
      privateKey: 'key.pem',
      tlsPort,
      certificateValidityPeriod: seconds,
    };
    this.write('pebble.json', JSON.stringify({ pebble }));
    const env = { PEBBLE_VA_NOSLEEP: '1', PEBBLE_WFE_NONCEREJECT: '0' };
    await this.#start('pebble', ['-config', 'pebble.json', '-dnsserver', dns], 'ACME directory available', env);
    const root = () => visit(`https://${pebble.managementListenAddress}/roots/0`, this.read('cert.pem'));
    this.root = (await until(() => root().catch(() => undefined))).text;
    return `network.acme_directory = 'https://${pebble.listenAddress}/dir'\n`;
  }

  /** Says how often the authority has logged these words. */
  count = (words) => this.#running.get('pebble').said.split(words).length - 1;

  async stop() {
    for (const program of this.#running.keys()) await this.#end(program);
    rmSync(this.folder, { recursive: true });
  }
}
