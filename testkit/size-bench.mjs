// Measures what grows with a home's history, and with its sessions and connections. Prints Markdown.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Gateway, kit, until } from './clients/gateway.mjs';
import { webSocket } from './faults/lines.mjs';
import { atMost, goals, median, shown, table } from './report.mjs';

const [SMALL, LARGE] = [10_000, 10_000_000];
const [SESSIONS, CONNECTIONS] = [500, 5000];
const ROUNDS = 9;

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

async function turn(gateway, sessionId, text) {
  const { submissionId } = await gateway.call('session.prompt', { sessionId, text });
  while ((await gateway.call('session.wait', { sessionId, submissionId })).status !== 'ended');
}

async function homeWith(events) {
  const gateway = await new Gateway().start();
  await gateway.call('session.create', { agent: 'probe', cwd: gateway.folder, sessionId: 's' });
  for (let left = events; left > 0; left -= SMALL) await turn(gateway, 's', `flood ${SMALL}`);
  // The search index follows in the background, and would otherwise be timed too.
  while ((await gateway.call('session.search', { query: 'nothing' })).indexing);
  await gateway.kill();
  return gateway;
}

/** From a SIGKILL, so each step is the first of its kind in a new process. */
async function timeHistory(gateway) {
  const sessionId = 's';
  const restart = await timed(async () => (await gateway.start()).call('session.get', { sessionId }));
  let ended;
  const hear = ({ params }) => params.events?.some((event) => event.type === 'turn.ended') && ended();
  const line = await webSocket(`${gateway.url}/rpc`, gateway.token, hear);
  let lastSeq;
  const open = await timed(async () => ({ lastSeq } = (await line.call('session.attach', { sessionId })).session));
  const page = await timed(() => line.call('session.events', { sessionId, after: lastSeq >> 1 }));
  const tail = await timed(async () => {
    const end = new Promise((resolve) => (ended = resolve));
    await Promise.all([end, line.call('session.prompt', { sessionId, text: 'flood 100' })]);
  });
  await gateway.kill();
  return { restart, open, page, tail };
}

async function history() {
  const homes = [await homeWith(SMALL), await homeWith(LARGE)];
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const [n, gateway] of homes.entries()) times[n].push(await timeHistory(gateway));
  for (const gateway of homes) await gateway.stop();
  const steps = {
    restart: 'From a SIGKILL to the first answer',
    open: 'Opening the session, with its last 1,000 events',
    page: 'Reading 1,000 events from its middle',
    tail: 'Following a new turn to its end',
  };
  const rows = Object.entries(steps).map(([step, what]) => [
    what,
    ...times.map((all) => median(all.map((t) => t[step]))),
  ]);
  table([
    ['Step, ms', `${shown(SMALL)} events`, `${shown(LARGE)} events`],
    ...rows.map(([what, ...ms]) => [what, ...ms.map(shown)]),
  ]);
  return rows.map(([what, small, large]) => atMost(`${what}, times the small home's`, large / small, 1.5));
}

async function crowd() {
  const gateway = await new Gateway().start();
  const status = (name) =>
    Number(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${gateway.process.pid}/status`, 'utf8'))[1]);
  const ids = Array.from({ length: SESSIONS }, (_, n) => `s${n}`);
  const rows = [['Stage', 'Seconds', 'Memory, MiB', 'Threads']];
  const stage = async (what, work) =>
    rows.push([what, shown((await timed(work)) / 1000), Math.round(status('VmRSS') / 1024), status('Threads')]);
  const inFours = async (items, work) => {
    const rest = [...items];
    await Promise.all(
      Array.from({ length: 4 }, async () => {
        while (rest.length > 0) await work(rest.pop());
      }),
    );
  };
  let ends = 0;
  const hear = ({ params }) => (ends += params.events?.filter((event) => event.type === 'turn.ended').length ?? 0);
  const create = (sessionId) => gateway.call('session.create', { agent: 'probe', cwd: gateway.folder, sessionId });
  const attach = async (n) =>
    (await webSocket(`${gateway.url}/rpc`, gateway.token, hear)).call('session.attach', {
      sessionId: ids[n % SESSIONS],
    });

  await stage(`Starting ${SESSIONS} agents`, () => inFours(ids, create));
  await stage(`Attaching ${shown(CONNECTIONS)} WebSockets, ten to each`, () =>
    inFours(Array(CONNECTIONS).keys(), attach),
  );
  await stage('Every agent streaming two chunks a second for 30 s', async () => {
    await inFours(ids, (sessionId) => gateway.call('session.prompt', { sessionId, text: 'pace 60 500' }));
    await until(() => ends === CONNECTIONS);
  });
  const [peakMiB, threads] = [status('VmHWM') / 1024, status('Threads')];
  await gateway.kill();
  await stage('From a SIGKILL to a turn in every session', async () => {
    await gateway.start();
    await inFours(ids, (sessionId) => turn(gateway, sessionId, 'hello'));
  });
  rows.push(['Ending all agents', shown((await timed(() => gateway.stop())) / 1000), '', '']);
  table(rows);
  return [atMost('Memory at its peak, MiB', peakMiB, 400), atMost('Threads', threads, 50)];
}

/** Starting 5,000 agents would take a quarter of an hour, so four real sessions are copied in the store. */
function copySessions(file, count) {
  const store = new DatabaseSync(file);
  const others = store
    .prepare("SELECT name FROM pragma_table_info('sessions') WHERE name NOT IN ('key', 'id')")
    .all()
    .map(({ name }) => name)
    .join();
  store.exec(`
    CREATE TEMP TABLE copies AS WITH RECURSIVE n(i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < ${count})
      SELECT i, key AS source, id AS source_id FROM n JOIN sessions ON key = i % 4 + 1;
    INSERT INTO sessions (key, id, ${others}) SELECT i, 'copy' || i, ${others} FROM copies JOIN sessions ON key = source;
    INSERT INTO checkpoints SELECT i, facts, input FROM copies JOIN checkpoints ON session = source;
    INSERT INTO events (session, first_seq, last_seq, head, lines, size, base) SELECT i, first_seq, last_seq, head, lines, size, base FROM copies JOIN events ON session = source;
    INSERT INTO usage SELECT at - i * 500000, 'copy' || i, 'agent' || i % 3, 'model' || i % 3, '/work/' || i % 10, turns, seconds, input_tokens,
      output_tokens, cached_tokens, cost_micros, currency, estimated, without_tokens, without_cost, quota FROM copies JOIN usage ON session_id = source_id;`);
  store.close();
}

async function overview() {
  const COUNT = 5000;
  const gateway = new Gateway({ counting: ['node', join(kit, 'memory-agent.mjs'), '--load', '--tokens', '--cost'] });
  await gateway.start();
  for (const [sessionId, last] of Object.entries({
    a: 'say: Done.',
    b: 'say: Also done.',
    c: 'error: 1 No such model',
    d: 'say: Seen.',
  })) {
    await gateway.call('session.create', { agent: 'counting', cwd: gateway.folder, sessionId });
    for (const text of ['say: one', 'say: two', 'say: three', last]) await turn(gateway, sessionId, text);
    await gateway.call('session.sleep', { sessionId });
  }
  await gateway.call('session.seen', { sessionId: 'd' });
  await gateway.kill();
  copySessions(join(gateway.env.STAYLINE_HOME, 'stayline.db'), COUNT);
  await gateway.start();
  while ((await gateway.call('session.search', { query: 'nothing' })).indexing);
  const rows = [];
  for (const [operation, params] of [
    ['session.list', { urgentFirst: true }],
    ['inbox.list', {}],
    ['usage.report', {}],
  ]) {
    const times = [];
    for (let round = 0; round <= ROUNDS; round++) times.push(await timed(() => gateway.call(operation, params)));
    rows.push([operation, times[0], median(times.slice(1))]);
  }
  const { total } = await gateway.call('usage.report');
  await gateway.stop();
  table([
    [`${shown(COUNT)} sessions with ${shown(total.turns)} turns, ms`, 'The first call', 'Later calls'],
    ...rows.map(([what, ...ms]) => [what, ...ms.map(shown)]),
  ]);
  return rows.map(([what, , ms]) => atMost(`${what}, ms`, ms, 100));
}

const parts = { history, crowd, overview };
const outcomes = [];
for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts))
  outcomes.push(...(await parts[part]()));
goals(outcomes);
