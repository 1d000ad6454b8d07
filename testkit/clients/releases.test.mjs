// Every recorded release against this version: its home opens whole, its agent is adopted, and its programs still work.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { breaks, contractOf } from '../releases/contract.mjs';
import { Gateway, kit, until } from './gateway.mjs';

const releases = readdirSync(join(kit, 'releases'), { withFileTypes: true }).filter((entry) => entry.isDirectory());

/** Returns `value` less the members that a later version has added to `model`. */
function asKnownTo(model, value) {
  if (Array.isArray(model) && Array.isArray(value)) return value.map((each, n) => asKnownTo(model[n], each));
  if (model?.constructor !== Object || value?.constructor !== Object) return value;
  return Object.fromEntries(Object.keys(model).map((name) => [name, asKnownTo(model[name], value[name])]));
}

/** Runs the release's shim on its recorded input, which brings a probe agent to where the release left one. */
async function reviveAgent(home) {
  const spool = join(home, 'spool', readdirSync(join(home, 'spool'))[0]);
  for (const name of ['out', 'err']) writeFileSync(join(spool, name), '');
  const command = [join(spool, 'shim.sh'), 'node', join(kit, 'probe-agent.mjs')];
  spawn('/bin/sh', command, { detached: true, stdio: 'ignore' }).unref();
  await until(() => readFileSync(join(spool, 'out'), 'utf8').includes('session/request_permission'));
}

test('there is a release to compare with, and a break would be seen', () => {
  assert.ok(releases.length > 0);
  const released = ['a takes $ object', 'a needs $ x', 'a gives $.y string'];
  assert.deepEqual(breaks(released, ['a takes $ object', 'a needs $ z', 'b needs $ z', 'a needs $.new z']), [
    'no longer: a gives $.y string',
    'now: a needs $ z',
  ]);
});

for (const { name, parentPath } of releases) {
  describe(`the release ${name}`, () => {
    const read = (file) => readFileSync(join(parentPath, name, file), 'utf8');
    const { tokens, roomId, answers } = JSON.parse(read('answers.json'));
    const gateway = Object.assign(new Gateway({}, read('configuration.toml')), { token: tokens.owner });
    before(async () => {
      cpSync(join(parentPath, name, 'home'), gateway.env.STAYLINE_HOME, { recursive: true });
      await reviveAgent(gateway.env.STAYLINE_HOME);
      await gateway.start();
    });
    after(() => gateway.stop());

    test('has no operation, member, role or flag that is gone', async () => {
      assert.deepEqual(breaks(read('contract.txt').trim().split('\n'), await contractOf(gateway)), []);
    });

    test('is read as it was', async () => {
      for (const { operation, params, result } of answers)
        assert.deepEqual(asKnownTo(result, await gateway.call(operation, params)), result, operation);
    });

    test('has tokens that hold, and records that verify', async () => {
      const statusFor = async (token) => {
        const init = { method: 'POST', headers: { authorization: `Bearer ${token}` }, body: '{}' };
        return (await fetch(`${gateway.url}/api/v1/session.list`, init)).status;
      };
      assert.deepEqual([await statusFor(tokens.driver), await statusFor(tokens.revoked)], [200, 401]);
      const file = join(gateway.folder, 'signed.jsonl');
      await gateway.run('export', 'closed', '--output', file);
      assert.equal(JSON.parse(await gateway.run('verify', file, '--json')).valid, true);
      const { record } = await gateway.call('room.show', { roomId, record: true });
      assert.equal((await gateway.call('receipt.verify', { record })).valid, true);
    });

    test('has an agent that goes on in its turn, unconfined until it next starts, and one that wakes', async () => {
      const sessionId = 'asking';
      const [{ requestId }] = (await gateway.call('session.get', { sessionId })).pendingRequests;
      await gateway.call('session.respond', { sessionId, requestId, optionId: 'yes' });
      const endOf = (sessionId, submissionId) => gateway.call('session.wait', { sessionId, submissionId });
      assert.equal((await endOf(sessionId, 'ask')).reply, 'chose yes');
      assert.match((await endOf(sessionId, 'queued')).reply, /prompts 2$/);
      await gateway.call('session.prompt', { sessionId: 'asleep', text: 'hello', submissionId: 'later' });
      const { stopReason, error } = await endOf('asleep', 'later');
      assert.equal(stopReason, 'end_turn', JSON.stringify(error));

      const sandboxOf = async (sessionId) => (await gateway.call('session.get', { sessionId })).sandbox;
      assert.deepEqual([await sandboxOf(sessionId), await sandboxOf('asleep')], ['off', 'bubblewrap']);
      const { checks } = await gateway.call('gateway.doctor');
      assert.match(checks.find(({ name }) => name === 'sandbox:sessions').message, /: asking$/);
      await gateway.call('session.sleep', { sessionId, force: true });
      await gateway.call('session.prompt', { sessionId, text: 'hello', submissionId: 'confined' });
      await endOf(sessionId, 'confined');
      assert.equal(await sandboxOf(sessionId), 'bubblewrap');
    });

    test('has turns that can be forked and rewound, and that verify afterwards', async () => {
      const briefingFor = async (sessionId) => {
        const { submissionId } = await gateway.call('session.prompt', { sessionId, text: 'hi' });
        await gateway.call('session.wait', { sessionId, submissionId });
        const { events } = await gateway.call('session.events', { sessionId });
        return events.findLast(({ type }) => type === 'session.context').data.briefing;
      };
      const fork = await gateway.call('session.fork', { sessionId: 'closed', submissionId: 'na' });
      assert.match(await briefingFor(fork.sessionId), /> ask\n[^]*> flood 20\n(?![^]*naïve)/);
      assert.equal((await gateway.call('session.rewind', { sessionId: 'asking', submissionId: 'queued' })).turns, 2);
      await gateway.call('session.handoff', { sessionId: 'asking', agent: 'v1' });
      assert.match(await briefingFor('asking'), /> chose yes\n<\/stayline-briefing>/);
      const file = join(gateway.folder, 'rewound.jsonl');
      await gateway.run('export', 'asking', '--output', file);
      assert.equal(JSON.parse(await gateway.run('verify', file, '--json')).valid, true);
    });
  });
}
