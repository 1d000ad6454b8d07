#!/usr/bin/env node
// Writes a small home with this version, what it answers, and its contract, for clients/releases.test.mjs.
//   node releases/record.mjs NAME
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Gateway, kit, until } from '../clients/gateway.mjs';
import { joinRoom } from '../clients/room-member.mjs';
import { contractOf } from './contract.mjs';

const KEPT = ['format', 'stayline.db', 'signing.key', 'signing.pub', 'push.key', 'sealing.key'];
const SPOOL_KEPT = ['shim.sh', 'in.log'];
const folder = join(kit, 'releases', process.argv[2]);
mkdirSync(folder); // Fails if it is there: a release is never recorded again.

const limits = readFileSync(join(kit, '../docs/configuration.md'), 'utf8').split('## Limits')[1];
const configuration =
  readFileSync(join(kit, 'releases/configuration.toml'), 'utf8') +
  [...limits.matchAll(/^\| `(\w+)` \| `(\w+)` \|/gm)]
    .map(([, key, value]) => `${key} = ${/^\d+$/.test(value) ? value : `"${value}"`}\n`)
    .join('');
// A confined agent's state names folders of this machine.
process.env.STAYLINE_SANDBOX = 'off';
const gateway = await new Gateway({}, configuration).start();
const call = (operation, params) => gateway.call(operation, params);

async function prompt(sessionId, text) {
  const { submissionId } = await call('session.prompt', { sessionId, text, submissionId: /\w+/.exec(text)[0] });
  return call('session.wait', { sessionId, submissionId });
}

const sessions = { closed: 'probe', asleep: 'v2', asking: 'probe', archived: 'probe' };
for (const [sessionId, agent] of Object.entries(sessions))
  await call('session.create', { sessionId, agent, cwd: '/tmp' });
const [{ requestId }] = (await prompt('closed', 'ask')).questions;
await call('session.respond', { sessionId: 'closed', requestId, optionId: 'no' });
await prompt('closed', 'flood 20');
await prompt('closed', 'naïve 你好 🚢');
await call('session.rename', { sessionId: 'closed', title: 'Finished work' });
await call('session.close', { sessionId: 'closed' });
await prompt('asleep', 'hello');
await call('session.policy.set', { sessionId: 'asleep', rules: [{ action: 'deny', kind: 'execute' }] });
await call('session.sleep', { sessionId: 'asleep' });
await call('session.terms', { sessionId: 'archived', check: 'true', bounds: { turns: 50 } });
await prompt('archived', 'flood 200');
await prompt('archived', 'wrong');
await until(async () => (await call('session.get', { sessionId: 'archived' })).state === 'idle');
await call('session.rewind', { sessionId: 'archived', submissionId: 'wrong', files: false });
await call('review.comment', { sessionId: 'archived', path: 'notes', line: 1, code: 'first', text: 'Why?' });
await call('session.pin', { sessionId: 'archived', pinned: true });
await call('session.archive', { sessionId: 'archived' });
await call('schedule.create', { name: 'nightly', cron: '0 3 * * *', timeZone: 'UTC', sessionId: 'asleep', text: 'hi' });
await call('schedule.edit', { scheduleId: 'nightly', paused: true });
await prompt('asking', 'ask');
await call('session.prompt', { sessionId: 'asking', text: 'status', submissionId: 'queued' });

await call('policy.set', { rules: [{ action: 'allow', command: 'make test' }] });
await call('provider.set', {
  name: 'saved',
  api: 'openai-chat',
  baseUrl: 'http://127.0.0.1:9/v1',
  models: ['m'],
  apiKey: 'none',
});
await call('profile.set', {
  name: 'careful',
  provider: 'saved',
  model: 'm',
  instructions: 'Be careful.',
  maxCalls: 9,
});
const phone = await call('pairing.redeem', { code: (await call('pairing.create')).code, name: 'phone' });
const revoked = await call('token.create', { name: 'revoked' });
await call('device.revoke', { deviceId: revoked.deviceId });
const { roomId } = await call('room.create', { title: 'Review' });
(await joinRoom(gateway, roomId, 'viewer')).moq.close();
await call('room.close', { roomId });

const reads = [
  ...Object.keys(sessions).flatMap((sessionId) =>
    ['get', 'events', 'transcript', 'turns', 'authors', 'policy.get'].map((what) => [`session.${what}`, { sessionId }]),
  ),
  ...['session.list', 'audit.list', 'policy.get', 'provider.list', 'profile.list'].map((name) => [name, {}]),
  ...['gateway.key', 'push.key'].map((name) => [name, {}]),
  ['review.get', { sessionId: 'archived' }],
  ['schedule.list', {}],
  ['usage.report', { since: '2020-01-01', timeZone: 'UTC' }],
  ['session.search', { query: '你好' }],
  ['room.show', { roomId }],
];
const answers = [];
for (const [operation, params] of reads) answers.push({ operation, params, result: await call(operation, params) });
const tokens = { owner: gateway.token, driver: phone.token, revoked: revoked.token };
writeFileSync(join(folder, 'answers.json'), JSON.stringify({ tokens, roomId, answers }) + '\n');
writeFileSync(join(folder, 'contract.txt'), (await contractOf(gateway)).join('\n') + '\n');
writeFileSync(join(folder, 'configuration.toml'), configuration);

const home = gateway.env.STAYLINE_HOME;
const spools = () => readdirSync(join(home, 'spool'));
await until(() => spools().length === 1);
await gateway.run('stop');
await gateway.exited;
for (const file of [...KEPT, ...SPOOL_KEPT.map((name) => join('spool', spools()[0], name))])
  cpSync(join(home, file), join(folder, 'home', file));
await gateway.stop();
process.exit(0);
