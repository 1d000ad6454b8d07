// Holds what a client was told against what the gateway has stored, and against the agent's own word.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';

function expectedReply(command, count) {
  if (command === 'ask') return 'chose yes';
  return Array.from({ length: count }, (_, n) => `#${n} `).join('');
}

/**
 * Call it after the driver's last turn, which is `status`. Unless agents `mayDie`, every turn must be whole.
 * Returns the numbers of events, turns and interrupted turns.
 */
export async function audit(driver, { mayDie = false, verify = true }) {
  const { rig, sessionId } = driver;
  const stored = createHash('sha256');
  const started = new Set();
  const tally = { events: 0, turns: 0, interrupted: 0 };
  let [prompt, reply, prompts] = [[], '', 0];
  for await (const event of rig.events(sessionId)) {
    const { seq, type, data, by } = event;
    const where = `${sessionId} at ${seq}: ${JSON.stringify(event).slice(0, 400)}`;
    assert.equal(seq, ++tally.events, where);
    if (seq <= driver.cursor) stored.update(driver.view(event));
    if (['turn.started', 'prompt.queued'].includes(type) || (type === 'request.resolved' && data.option))
      assert.equal(by, driver.deviceId, `the wrong author in ${where}`);
    if (type === 'turn.started') {
      [prompt, reply] = [data.content[0].text.split(' '), ''];
      assert.ok(!started.has(prompt.at(-1)), `a prompt ran twice in ${where}`);
      started.add(prompt.at(-1));
      prompts++;
    } else if (data.sessionUpdate === 'agent_message_chunk') {
      reply += data.content.text.replace(/(?<=^#\d+ ).*/, '');
    } else if (type === 'agent.exited' && data.reason !== 'closed' && prompts !== 0) {
      assert.ok(mayDie, `an agent was lost in ${where}`);
      prompts = NaN;
    } else if (type === 'turn.ended' && data.stopReason !== 'end_turn') {
      assert.ok(mayDie && data.stopReason === 'interrupted', where);
      assert.ok(expectedReply(...prompt).startsWith(reply), `${reply} before ${where}`);
      tally.interrupted++;
    } else if (type === 'turn.ended' && prompt[0] !== 'status') {
      assert.equal(reply, expectedReply(...prompt), where);
    }
  }
  assert.ok(driver.cursor <= tally.events, `${sessionId} was shown an event that is not stored`);
  assert.equal(driver.seen.copy().digest('hex'), stored.digest('hex'), `${sessionId} was not shown what is stored`);
  for (const tag of driver.acknowledged) assert.ok(started.has(tag), `${sessionId} has lost the prompt ${tag}`);
  assert.match(reply, new RegExp(`^pid \\S+ prompts ${Number.isNaN(prompts) ? '\\d+' : prompts}$`), sessionId);

  if (verify) await verifyTranscript(rig, sessionId);
  return { ...tally, turns: started.size };
}

async function verifyTranscript(rig, sessionId) {
  const transcript = join(rig.folder, `${sessionId}.jsonl`);
  await rig.run('export', sessionId, '--output', transcript);
  assert.equal(JSON.parse(await rig.run('verify', transcript, '--json')).valid, true);
}
