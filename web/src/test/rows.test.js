// The web app's fold, on the cases that the Java one passes. It needs no browser.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { runnerImport } from 'vite';

const { Rows } = (await runnerImport(join(import.meta.dirname, '../main/state/rows.ts'))).module;
const { exitOf, textOfTerminal, wordsFor } = (await runnerImport(join(import.meta.dirname, '../main/state/output.ts')))
  .module;
const folder = join(import.meta.dirname, '../../../testkit/conversations');

const fieldsOf = (call) =>
  Object.fromEntries(Object.entries(call).filter(([key]) => !['sessionUpdate', '_meta'].includes(key)));
const given = (members) => Object.fromEntries(Object.entries(members).filter(([, value]) => value));

/** The page shows an interrupted message in parts, each where it was said. */
function entriesOf(rows) {
  const entries = [];
  const messages = new Map();
  for (const { type, messageId, text, content, call, terminal, under } of rows.all) {
    if (type === 'user') {
      messages.clear();
      entries.push({ user: content[0].text });
    } else if (type === 'tool') {
      const exit = wordsFor(exitOf(call, terminal));
      entries.push({ tool: fieldsOf(call), ...given({ terminal: terminal && textOfTerminal(terminal), exit, under }) });
    } else if (messageId && messages.has(type + messageId)) {
      messages.get(type + messageId)[type] += text;
    } else if (type === 'agent' || type === 'thought') {
      entries.push({ [type]: text });
      messages.set(type + messageId, entries.at(-1));
    }
  }
  return entries.filter((entry) => entry.agent !== '');
}

/** It has one word for every call that its turn left without success or failure. */
const settled = (entry) =>
  entry.tool && !['completed', 'failed'].includes(entry.tool.status)
    ? { ...entry, tool: { ...entry.tool, status: 'unfinished' } }
    : entry;

for (const name of readdirSync(folder)) {
  // The page has its plan from session.get.
  const {
    events,
    conversation,
    asked = [],
    subagents = {},
    delegated = {},
    background = [],
  } = JSON.parse(readFileSync(join(folder, name), 'utf8'));
  test(name, () => {
    const rows = new Rows();
    const shown = [];
    for (const [index, event] of events.entries()) {
      rows.add({ seq: index + 1, ...event });
      if (event.type !== 'request.opened') continue;
      const { toolCallId = '' } = (event.data.params.subject ?? event.data.params).toolCall;
      shown.push(fieldsOf(rows.toolCall(toolCallId)));
    }
    assert.deepEqual(entriesOf(rows), conversation.map(settled));
    assert.deepEqual(shown, asked);
    assert.deepEqual(Object.fromEntries([...rows.subagents].map(([id, own]) => [id, entriesOf(own)])), subagents);
    const everyRow = [rows, ...rows.subagents.values()].flatMap(({ all }) => all);
    const children = everyRow.filter(({ type }) => type === 'subagent');
    assert.deepEqual(
      Object.fromEntries(children.map(({ sessionId, title, task, status }) => [sessionId, { title, task, status }])),
      delegated,
    );
    assert.deepEqual(
      rows.all.filter((row) => row.background).map((row) => row.title ?? row.call.title),
      background,
    );
  });
}
