#!/usr/bin/env node
// A deterministic stand-in for a model API, so real coding agents can run offline.
// Usage: node scripted-model.mjs [PORT]    Listens on 127.0.0.1 and prints the port.
// Set MODEL_LOG=FILE to record every request as a JSON line. Commands: see ../README.md.
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { habits } from './provider-habits.mjs';

const COMMAND = /^(say|read|write|run|escalate|slow|big|history|fail|tool|busy|limit):[ \t]*(.*)$/gm;
const TOOL_RESULT = { verb: 'result' };
const refused = new Set();
let serial = 0;
const newId = (prefix) => `${prefix}_${Date.now().toString(36)}${++serial}`;
const list = (x) => (Array.isArray(x) ? x : x == null ? [] : [x]);
const commandsIn = (content) =>
  list(content).flatMap((part) =>
    [...(typeof part === 'string' ? part : (part.text ?? '')).matchAll(COMMAND)].map(([, verb, arg]) => ({
      verb,
      arg: arg.trim(),
    })),
  );

/** Told to continue, it does what `limit:` had after it, if it has been shown that in any form. */
function afterLimit(events, body) {
  const [, verb, arg] =
    /limit: \d+, then (\w+): ([^"\\]*)[^]*Continue the task from where/.exec(JSON.stringify(body)) ?? [];
  return verb && events.at(-1) !== TOOL_RESULT ? { verb, arg } : undefined;
}

// Picks the reply: { chunks, gapMs }, { tool, args } or { status }.
function decide(events, tools, body) {
  // In its own mode, Claude has a model grade each call. This one finds no harm in any.
  if (JSON.stringify(body.system ?? '').includes('<severity>')) return { chunks: ['<severity>1</severity>'] };
  if (!tools.length) return { chunks: ['Scripted session'] }; // side request, such as a title
  const { verb, arg } = afterLimit(events, body) ?? events.at(-1) ?? {};
  switch (verb) {
    case 'result':
      return { chunks: ['done'] };
    case 'say':
      return { chunks: arg.match(/\S+\s*/g) ?? ['ok'] };
    case 'slow':
      return { chunks: Array.from({ length: Number(arg) || 1 }, (_, i) => `${i + 1} `), gapMs: 100 };
    case 'big':
      return { chunks: ['x'.repeat(Number(arg) || 1)] };
    case 'history':
      return {
        chunks: [
          events
            .filter((e) => e !== TOOL_RESULT)
            .map((e) => e.verb)
            .join(','),
        ],
      };
    case 'fail': {
      const [, status = 400, message] = arg.match(/^([45]\d\d)\s*(.+)?$/) ?? [];
      return { status: Number(status), message };
    }
    case 'busy':
      return refused.delete(arg)
        ? { chunks: ['ok'] }
        : refused.add(arg) && { status: 429, headers: { 'retry-after': arg } };
    case 'limit':
      return { resetsAt: Math.floor(Date.now() / 1000) + parseInt(arg) };
    case 'tool':
      return { tool: arg.split(' ', 1)[0], args: JSON.parse(arg.slice(arg.indexOf(' '))) };
    case 'run':
      return shell(tools, arg);
    case 'escalate':
      return shell(tools, arg, { sandbox_permissions: 'require_escalated', justification: 'Scripted command' });
    case 'read':
      return (
        call(tools, /^(read(_file)?|view)$/i, { file_path: arg, filePath: arg, path: arg }) ??
        shell(tools, `cat ${arg}`)
      );
    case 'write': {
      const [, path = '', content = ''] = arg.match(/^(\S+)\s*(.*)$/) ?? [];
      return (
        call(tools, /^(write(_file)?|create)$/i, {
          file_path: path,
          filePath: path,
          path,
          content: `${content}\n`,
          file_text: `${content}\n`,
        }) ??
        shell(tools, `apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEOF`)
      );
    }
    default:
      return { chunks: ['ok'] };
  }
}
const shell = (tools, command, extra) =>
  call(tools, /^(bash|run_shell_command|exec_command)$/i, {
    command,
    cmd: command,
    description: 'Scripted command',
    ...extra,
  }) ?? { chunks: ['no suitable tool'] };

// Calls the first matching tool with those arguments that its schema declares.
function call(tools, name, candidates) {
  const tool = tools.find((t) => name.test(t.name));
  if (!tool) return undefined;
  const declared = (tool.parameters ?? tool.input_schema ?? tool.parametersJsonSchema).properties;
  return { tool: tool.name, args: Object.fromEntries(Object.entries(candidates).filter(([key]) => key in declared)) };
}

// Each API says how to read a request and how to stream a reply.
const openAiChat = {
  path: /\/chat\/completions$/,
  usedUp: () => [
    { error: { type: 'insufficient_quota', code: 'insufficient_quota', message: 'You exceeded your current quota.' } },
  ],
  tools: (body) => list(body.tools).map((t) => t.function),
  events: (body) =>
    body.messages.flatMap((m) => (m.role === 'tool' ? [TOOL_RESULT] : m.role === 'user' ? commandsIn(m.content) : [])),
  whole: (text) => ({
    id: newId('chat'),
    object: 'chat.completion',
    model: 'scripted',
    choices: [{ index: 0, message: { role: 'assistant', content: text }, finish_reason: 'stop' }],
  }),
  async *stream({ tool, args, habit, inputTokens = 10 }, texts) {
    const id = newId('chat');
    const callId = newId('call');
    const chunk = (delta, finish_reason = null) => ({
      id,
      object: 'chat.completion.chunk',
      created: 0,
      model: 'scripted',
      choices: [{ index: 0, delta, finish_reason }],
      ...habit.chunk,
    });
    yield chunk({ role: 'assistant' });
    for (const delta of habit.deltas ?? []) yield chunk(delta);
    for await (const content of texts) yield chunk({ content });
    if (tool)
      yield chunk({
        tool_calls: [
          {
            index: 0,
            id: callId,
            type: 'function',
            function: { name: tool, arguments: JSON.stringify(args) },
            ...habit.call?.(callId),
          },
        ],
      });
    yield {
      ...chunk({}, tool ? 'tool_calls' : 'stop'),
      usage: { prompt_tokens: inputTokens, completion_tokens: 5, total_tokens: inputTokens + 5 },
    };
    yield '[DONE]';
  },
};

const openAiResponses = {
  path: /\/responses$/,
  usedUp: (resets_at) => [{ error: { type: 'usage_limit_reached', plan_type: 'plus', resets_at } }],
  tools: (body) => list(body.tools),
  events: (body) =>
    list(body.input).flatMap((item) =>
      item.type?.endsWith('_call_output') ? [TOOL_RESULT] : item.role === 'user' ? commandsIn(item.content) : [],
    ),
  async *stream({ tool, args, chunks, habit }, texts, body) {
    const id = newId('resp');
    const item = tool
      ? { type: 'function_call', id: newId('fc'), call_id: newId('call'), name: tool, arguments: JSON.stringify(args) }
      : {
          type: 'message',
          id: newId('msg'),
          role: 'assistant',
          status: 'completed',
          phase: 'final_answer',
          content: [],
        };
    yield { type: 'response.created', response: { id } };
    const reasoning = habit.reasoning?.(item.id, body);
    const output_index = reasoning ? 1 : 0;
    if (reasoning) yield { type: 'response.output_item.done', output_index: 0, item: reasoning };
    yield { type: 'response.output_item.added', output_index, item };
    for await (const delta of texts)
      yield { type: 'response.output_text.delta', item_id: item.id, output_index, content_index: 0, delta };
    if (!tool) item.content = [{ type: 'output_text', text: chunks.join(''), annotations: [] }];
    yield { type: 'response.output_item.done', output_index, item };
    yield {
      type: 'response.completed',
      response: {
        id,
        output: list(reasoning).concat(item),
        usage: { input_tokens: 10, output_tokens: 5, total_tokens: 15 },
      },
    };
  },
};

const anthropic = {
  path: /\/messages$/,
  usedUp: (resetsAt) => [
    {
      type: 'error',
      error: { type: 'rate_limit_error', message: "This request would exceed your account's rate limit." },
    },
    {
      'anthropic-ratelimit-unified-status': 'rejected',
      'anthropic-ratelimit-unified-representative-claim': 'five_hour',
      'anthropic-ratelimit-unified-reset': resetsAt,
      'retry-after': resetsAt - Math.floor(Date.now() / 1000),
    },
  ],
  tools: (body) => list(body.tools),
  events: (body) =>
    body.messages
      .filter((m) => m.role === 'user')
      .flatMap((m) => list(m.content))
      .flatMap((part) => (part.type === 'tool_result' ? [TOOL_RESULT] : commandsIn(part))),
  whole: (text) => ({
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: text ? [{ type: 'text', text }] : [],
    stop_reason: text ? 'end_turn' : null,
    usage: { input_tokens: 10, output_tokens: 5 },
  }),
  async *stream({ tool, args }, texts) {
    const delta = (value) => ({ type: 'content_block_delta', index: 0, delta: value });
    yield { type: 'message_start', message: this.whole('') };
    yield {
      type: 'content_block_start',
      index: 0,
      content_block: tool
        ? { type: 'tool_use', id: newId('toolu'), name: tool, input: {} }
        : { type: 'text', text: '' },
    };
    for await (const text of texts) yield delta({ type: 'text_delta', text });
    if (tool) yield delta({ type: 'input_json_delta', partial_json: JSON.stringify(args) });
    yield { type: 'content_block_stop', index: 0 };
    yield {
      type: 'message_delta',
      delta: { stop_reason: tool ? 'tool_use' : 'end_turn' },
      usage: { output_tokens: 5 },
    };
    yield { type: 'message_stop' };
  },
};

const candidate = (part, finishReason) => ({
  candidates: [{ index: 0, content: { role: 'model', parts: [part] }, finishReason }],
  usageMetadata: { promptTokenCount: 10, candidatesTokenCount: 5, totalTokenCount: 15 },
});
const gemini = {
  path: /:(streamG|g)enerateContent$/,
  usedUp: () => [
    {
      error: {
        code: 429,
        status: 'RESOURCE_EXHAUSTED',
        message: 'You exceeded your current quota.',
        details: [
          {
            '@type': 'type.googleapis.com/google.rpc.QuotaFailure',
            violations: [{ quotaId: 'GenerateRequestsPerDayPerProjectPerModel' }],
          },
        ],
      },
    },
  ],
  tools: (body) => list(body.tools).flatMap((t) => list(t.functionDeclarations)),
  events: (body) =>
    body.contents
      .filter((c) => c.role === 'user')
      .flatMap((c) => c.parts)
      .flatMap((part) => (part.functionResponse ? [TOOL_RESULT] : commandsIn(part))),
  whole: (text) => candidate({ text }, 'STOP'),
  async *stream({ tool, args }, texts) {
    for await (const text of texts) yield candidate({ text });
    yield candidate(tool ? { functionCall: { name: tool, args } } : { text: '' }, 'STOP');
  },
};

async function* paced({ chunks = [], gapMs }) {
  for (const chunk of chunks) {
    yield chunk;
    if (gapMs) await sleep(gapMs);
  }
}

async function serve(req, res) {
  const json = (status, value, headers) =>
    res.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(value));
  let habit = {};
  const fail = (status, message, headers) => {
    const error = { type: 'invalid_request_error', code: status, message };
    return json(status, habit.error?.(error) ?? { type: 'error', error }, headers);
  };
  try {
    const path = req.url.split('?')[0];
    const body = JSON.parse(Buffer.concat(await req.toArray()).toString() || '{}');
    const key =
      req.headers['x-api-key'] ?? req.headers['x-goog-api-key'] ?? req.headers.authorization?.replace('Bearer ', '');
    if (process.env.MODEL_LOG)
      appendFileSync(process.env.MODEL_LOG, `${JSON.stringify({ at: Date.now(), path, key, body })}\n`);
    const api = [openAiChat, openAiResponses, anthropic, gemini].find((a) => a.path.test(path));
    if (!api) return fail(404, `no route for ${path}`);
    habit = habits[body.model] ?? {};
    habit.check?.(body);
    const inputTokens = habit.fit?.(body);
    const reply = { ...decide(api.events(body), api.tools(body), body), habit, inputTokens };
    if (reply.resetsAt) return json(429, ...api.usedUp(reply.resetsAt));
    if (reply.status) return fail(reply.status, reply.message ?? 'scripted failure', reply.headers);
    if (!body.stream && !path.includes(':stream')) {
      return api.whole && reply.chunks
        ? json(200, api.whole(reply.chunks.join('')))
        : fail(400, 'this reply needs streaming');
    }
    res.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of api.stream(reply, paced(reply), body)) {
      if (res.destroyed) return undefined; // the agent cancelled
      res.write(
        `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
      );
    }
    return res.end();
  } catch (error) {
    return res.headersSent ? res.destroy() : fail(400, error.message);
  }
}

const server = createServer(serve).listen(Number(process.argv[2] ?? 0), '127.0.0.1', () =>
  console.log(String(server.address().port)),
);
