// The official MCP client, on both transports and in both eras of the protocol. It checks results against our output schemas.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import assert from 'node:assert/strict';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { Gateway, short, until } from './gateway.mjs';

const gateway = new Gateway();
before(() => gateway.start());
after(() => gateway.stop());

const transports = {
  stdio: (toolset) => new StdioClientTransport(gateway.command('mcp', ...(toolset ? ['--toolset', toolset] : []))),
  http: (toolset, token = gateway.token) =>
    new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp${toolset ? `?toolset=${toolset}` : ''}`), {
      requestInit: { headers: { authorization: `Bearer ${token}` } },
    }),
};

async function connect(transport, mode = 'legacy') {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  await client.connect(transport);
  const { tools } = await client.listTools();
  const call = async (name, args, options) => {
    const result = await client.callTool({ name, arguments: args }, options);
    if (result.isError) throw new Error(result.content[0].text);
    assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
    return result.structuredContent;
  };
  return { client, tools, call };
}

for (const [name, transport] of Object.entries(transports)) {
  for (const [revision, mode] of [
    ['2025-11-25', 'legacy'],
    ['2026-07-28', { pin: '2026-07-28' }],
  ]) {
    if (short && (name === 'stdio') !== (mode === 'legacy')) continue;
    describe(`MCP ${revision} on ${name}`, () => {
      let client, tools, call;
      before(async () => ({ client, tools, call } = await connect(transport('core,workspace,approvals'), mode)));
      after(() => client.close());
      const create = async () =>
        (await call('session_create', { agent: 'v1', cwd: mkdtempSync(join(gateway.folder, 'work')) })).sessionId;

      test('each tool is an operation, with schemas and annotations', async () => {
        assert.equal(client.getNegotiatedProtocolVersion(), revision);
        const operations = (await gateway.call('gateway.capabilities')).capabilities.flatMap((each) => each.operations);
        for (const { name, _meta, inputSchema, outputSchema, annotations } of tools) {
          assert(operations.includes(_meta['stayline/operation']));
          assert.equal(_meta['stayline/operation'].replaceAll('.', '_'), name);
          assert.deepEqual(
            [inputSchema.type, outputSchema.type, typeof annotations.readOnlyHint],
            ['object', 'object', 'boolean'],
          );
        }
        const hints = (tool) => tools.find((each) => each.name === tool).annotations;
        assert.deepEqual([hints('session_wait').readOnlyHint, hints('workspace_write').destructiveHint], [true, true]);
      });

      test('a whole session: start, prompt, a question, its answer, files, the transcript and the end', async () => {
        assert((await call('agent_list', {})).agents.some((agent) => agent.name === 'v1' && agent.ready));
        const sessionId = await create();
        const { submissionId } = await call('session_prompt', { sessionId, text: 'ask' });
        const asked = await call('session_wait', { sessionId, submissionId });
        assert.deepEqual([asked.status, asked.questions[0].text], ['question', 'Edit a']);
        assert.equal((await call('session_get', { sessionId })).state, 'requires-action');
        await call('session_respond', { sessionId, requestId: asked.questions[0].requestId, optionId: 'go' });
        const ended = await call('session_wait', { sessionId, submissionId });
        assert.deepEqual([ended.status, ended.stopReason], ['ended', 'end_turn']);
        assert.match(ended.reply, /"optionId":"go"/);

        await call('session_prompt', { sessionId, text: 'sh echo made > file' });
        assert.equal((await call('session_wait', { sessionId })).reply, '0');
        assert.equal((await call('workspace_read', { sessionId, path: 'file' })).text, 'made\n');

        await call('workspace_write', { sessionId, path: 'long', text: 'line\n'.repeat(50_000) });
        assert.equal((await call('workspace_read', { sessionId, path: 'long' })).text.length, 32_000);

        const kinds = [];
        for (let page = { more: true, next: 0 }; page.more;) {
          page = await call('session_transcript', { sessionId, after: page.next, maxChars: 60 });
          assert(page.entries.length <= 2);
          kinds.push(...page.entries.map((entry) => entry.kind));
        }
        assert.equal(kinds.join(' '), 'user tool question answer agent end user agent end');
        await call('session_close', { sessionId });
        await assert.rejects(
          call('session_prompt', { sessionId, text: 'more' }),
          /\[session-closed]\nCall session_create/,
        );
      });

      test('a wait tells its progress, times out, and can be cancelled while the turn goes on', async () => {
        const sessionId = await create();
        const gate = join(gateway.folder, sessionId);
        await call('session_prompt', { sessionId, text: `until ${gate}` });
        await until(async () => (await call('session_wait', { sessionId, seconds: 0 })).reply === 'waiting');
        assert.equal((await call('session_wait', { sessionId, seconds: 1 })).status, 'working');

        const patience = new AbortController();
        const progress = [];
        const waiting = call(
          'session_wait',
          { sessionId },
          { signal: patience.signal, onprogress: (each) => progress.push(each) },
        );
        await until(() => progress.length);
        assert.deepEqual([progress[0].message, progress[0].total], ['working: waiting', 50]);
        patience.abort();
        await assert.rejects(waiting);

        const again = call('session_wait', { sessionId }, { onprogress: () => writeFileSync(gate, '') });
        assert.deepEqual([(await again).stopReason, (await again).reply], ['end_turn', 'waiting done']);
      });

      test('failures are tool errors that say what to do', async () => {
        await assert.rejects(call('session_get', { sessionId: 'none' }), /\[not-found]\nsession_list shows/);
        await assert.rejects(call('session_prompt', { text: 'to whom?' }), /sessionId/);
        await assert.rejects(
          call('session_create', { agent: 'v1', cwd: '/', mcpServers: [{ name: 'n', command: '/bin/true' }] }),
          /mcpServers/,
        );
      });
    });
  }

  test(`on ${name}, nothing answers approvals by default, and a client goes on after a kill`, async (context) => {
    const { client, tools, call } = await connect(transport());
    context.after(() => client.close());
    assert.deepEqual(
      tools.filter((tool) => /respond|configure|workspace/.test(tool.name)),
      [],
    );
    const { sessionId } = await call('session_create', { agent: 'v1', cwd: gateway.folder });
    await call('session_prompt', { sessionId, text: 'ask' });
    const [{ requestId }] = (await call('session_wait', { sessionId })).questions;
    await assert.rejects(call('session_respond', { sessionId, requestId, optionId: 'go' }), /[Tt]ool/);

    const wait = () => call('session_wait', { sessionId, pastQuestions: true });
    const throughTheKill = name === 'stdio' && wait();
    await gateway.kill();
    await gateway.start();
    await gateway.call('session.respond', { sessionId, requestId, optionId: 'stop' });
    assert.match((await (throughTheKill || wait())).reply, /"optionId":"stop"/);
  });
}

test("a tool can do no more than its token's role", async (context) => {
  const { token } = await gateway.call('token.create', { name: 'watcher', role: 'observer' });
  const { client, call } = await connect(transports.http(undefined, token));
  context.after(() => client.close());
  assert((await call('session_list', {})).sessions.length > 0);
  await assert.rejects(call('session_create', { agent: 'v1', cwd: '/' }), /\[forbidden]/);
});
