// A gateway that can be hurt and watched from outside. $FAULTS=long is the full run, and $SEED picks its moments.
import { execFileSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { Gateway, hostPid, kit } from '../clients/gateway.mjs';

if (!process.env.FAULTS) throw new Error('Run this by bench/faults, which gives it mounts and a network of its own');
export const long = process.env.FAULTS === 'long';

let state = Number(process.env.SEED ?? 1);
/** Returns a seeded whole number below `bound`. */
export function random(bound) {
  state = (Math.imul(state, 1103515245) + 12345) >>> 0;
  return Math.floor((state / 2 ** 32) * bound);
}

/** Where each member of `struct orders` is, in saboteur.c. */
const AT = { spare: 0, fail: 8, failed: 16, clock: 24, keep: 32, match: 40, last: 128, end: 256 };

class Saboteur {
  constructor(folder) {
    this.file = join(folder, 'orders');
    this.env = { LD_PRELOAD: join(folder, 'saboteur.so'), SABOTEUR: this.file };
    const flags = ['-shared', '-fPIC', '-O1', '-U_FORTIFY_SOURCE', '-Wall', '-Werror'];
    execFileSync('cc', [...flags, '-o', this.env.LD_PRELOAD, join(kit, 'faults/saboteur.c'), '-ldl']);
    writeFileSync(this.file, Buffer.alloc(AT.end));
    this.descriptor = openSync(this.file, 'r+');
  }

  set(name, number) {
    writeSync(this.descriptor, new BigInt64Array([BigInt(number)]), 0, 8, AT[name]);
  }

  fail({ match = '', after = 0, times = 1e9 }) {
    writeSync(this.descriptor, match + '\0', AT.match);
    this.set('failed', 0);
    this.set('spare', after);
    this.set('fail', times);
  }

  relent() {
    this.set('fail', 0);
  }

  get failed() {
    return Number(readFileSync(this.file).readBigInt64LE(AT.failed));
  }

  get lastFailed() {
    return readFileSync(this.file).toString('latin1', AT.last).split('\0')[0];
  }
}

export class Rig extends Gateway {
  quiet = true;
  home = this.env.STAYLINE_HOME;

  /** The rig is cleared away when the test `t` ends. */
  constructor(t, limits = {}) {
    const lines = Object.entries(limits).map(([name, value]) => `limits.${name} = ${JSON.stringify(value)}\n`);
    super({}, lines.join(''));
    t.after(async () => {
      this.over = true;
      await this.kill();
      if (!t.passed) t.diagnostic(`The gateway's log ended:\n${this.stderr.slice(-4000)}`);
      await this.run('stop', '--agents');
      this.beforeRemoval?.();
      rmSync(this.folder, { recursive: true });
    });
  }

  configure(line) {
    appendFileSync(join(this.home, 'stayline.toml'), `${line}\n`);
    return this;
  }

  /** On a server of its own, if $STORE says so. */
  onChosenStore() {
    if (process.env.STORE !== 'postgres') return this;
    const postgres = (verb) =>
      execFileSync(join(kit, 'postgres.sh'), [verb, join(this.folder, 'postgres'), '5432'], { stdio: 'ignore' });
    postgres('start');
    this.beforeRemoval = () => postgres('stop');
    return this.configure("store.url = 'postgresql://stayline:secret@127.0.0.1:5432/postgres'");
  }

  async start() {
    await super.start();
    this.listens = true;
    return this;
  }

  /** No kill comes during `work`, which would start a gateway of its own if it found none. */
  whileListening(work) {
    if (!this.listens) throw new Error('no gateway');
    return (this.spared = work());
  }

  async kill(signal) {
    this.listens = false;
    await this.spared?.catch(() => {});
    await super.kill(signal);
  }

  withSaboteur() {
    this.saboteur = new Saboteur(this.folder);
    return this;
  }

  launch() {
    super.launch(this.saboteur?.env);
  }

  async create(sessionId) {
    await this.call('session.create', { agent: 'probe', cwd: this.folder, sessionId });
    return sessionId;
  }

  /** Runs a turn, and returns its end as `session.wait` gives it. */
  async turn(sessionId, text) {
    const { submissionId } = await this.call('session.prompt', { sessionId, text });
    return this.call('session.wait', { sessionId, submissionId });
  }

  async *events(sessionId, after = 0) {
    for (let more = true; more;) {
      const page = await this.call('session.events', { sessionId, after, limit: 10_000 });
      yield* page.events;
      [after, more] = [page.events.at(-1)?.seq, page.more];
    }
  }

  async isReady() {
    return (await fetch(`${this.url}/readyz`)).ok;
  }

  async metric(name) {
    const page = await fetch(`${this.url}/metrics`, { headers: { authorization: `Bearer ${this.token}` } });
    return Number(new RegExp(`^stayline_${name} (.*)`, 'm').exec(await page.text())[1]);
  }

  /** A zombie is not. */
  isRunning(pid) {
    try {
      return !readFileSync(`/proc/${pid}/stat`, 'utf8').includes(') Z ');
    } catch {
      return false;
    }
  }

  spools() {
    const root = join(this.home, 'spool');
    return existsSync(root) ? readdirSync(root).map((name) => join(root, name)) : [];
  }

  /** Returns the spool of a session whose agent is idle. */
  async spoolOf(sessionId) {
    const pid = hostPid((await this.turn(sessionId, 'status')).reply);
    const marker = /STAYLINE_PROCESS=(\w+)/.exec(readFileSync(`/proc/${pid}/environ`, 'latin1'));
    return join(this.home, 'spool', marker[1]);
  }

  usage() {
    const proc = `/proc/${this.process.pid}`;
    const status = (name) => Number(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`${proc}/status`, 'utf8'))[1]);
    const blocks = (file) => statSync(file, { throwIfNoEntry: false })?.blocks ?? 0;
    const files = this.spools().flatMap((spool) => ['in.log', 'out', 'err'].map((name) => join(spool, name)));
    return {
      memoryMiB: Math.round(status('VmRSS') / 1024),
      threads: status('Threads'),
      descriptors: readdirSync(`${proc}/fd`).length,
      spoolMiB: Math.round(files.reduce((sum, file) => sum + blocks(file), 0) / 2048),
    };
  }
}
