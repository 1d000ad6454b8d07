// The one WebSocket. It reconnects by itself; whoever follows something asks again when `epoch` rises.
import { computed, signal } from '@preact/signals';
import type { Operations, Ready } from '../protocol';
import { remember } from '../state/stored';
import { away, Failure } from './failure';
import { urlOf } from './http';
import { readTokenStatus, lastIdentity } from './token';

const PING_EVERY_MS = 20_000;
const ANSWER_WITHIN_MS = 10_000;
const LONGEST_PATIENCE_MS = 160_000;
const LONGEST_RETRY_MS = 3000;

export const status = signal<'connecting' | 'online' | 'offline' | 'signed-out'>('connecting');
/** Why the gateway has stopped this browser's token for now. The status is then `signed-out`. */
export const suspension = signal<string | undefined>(undefined);
/** Counts connections. It is 0 while there is none. */
export const epoch = signal(0);
export const me = signal<Ready | undefined>(lastIdentity);
export const isOwner = computed(() => me.value?.role === 'owner');
export const mayDrive = computed(() => isOwner.value || me.value?.role === 'driver');
export const isShareLink = computed(() => me.value?.sessionId !== undefined);

interface Message {
  id?: number;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { message: string; data?: { code?: string } };
}

const listeners = new Set<(method: string, params: unknown) => void>();
const pending = new Map<number, (reply: Message | undefined) => void>();
let socket: WebSocket | undefined;
let token: string | undefined;
let lastId = 0;
let connections = 0;
let failures = 0;
let lastHeard = 0;
/** Doubles whenever a ping goes unanswered, since one large message on a slow link looks the same as a dead one. */
let patience = ANSWER_WITHIN_MS;
let timer: number | undefined;

/** Returns the token of this tab's connection, so that its HTTP requests are the same device's. */
export const currentToken = () => token;

/** Returns how to stop listening. */
export function listen(listener: (method: string, params: unknown) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Calls once. After `connection-lost`, it may or may not have taken effect. */
export function call<Name extends keyof Operations>(
  method: Name,
  params: Operations[Name]['input'],
  abort?: AbortSignal,
): Promise<Operations[Name]['output']> {
  return new Promise((resolve, reject) => {
    if (!epoch.peek()) throw away();
    const id = ++lastId;
    pending.set(id, (reply) => {
      if (!reply) reject(away());
      else if (reply.error) reject(new Failure(reply.error.data?.code ?? 'agent-error', reply.error.message));
      else resolve(reply.result as Operations[Name]['output']);
    });
    send({ id, method, params });
    abort?.addEventListener('abort', () => {
      if (pending.has(id)) send({ method: '$/cancel_request', params: { requestId: id } });
    });
  });
}

function send(message: object): void {
  socket?.send(JSON.stringify({ jsonrpc: '2.0', ...message }));
}

function heard(message: Message): void {
  lastHeard = performance.now();
  if (message.method === 'gateway.ready') {
    me.value = message.params as Ready;
    remember('me', JSON.stringify(me.value));
    failures = 0;
    status.value = 'online';
    epoch.value = ++connections;
  } else if (message.method !== undefined && message.id !== undefined) {
    send({ id: message.id, error: { code: -32601, message: 'Method not found' } });
  } else if (message.method !== undefined) {
    for (const listener of [...listeners]) listener(message.method, message.params);
  } else if (message.id !== undefined) {
    pending.get(message.id)?.(message);
    pending.delete(message.id);
  }
}

function drop(): void {
  clearTimeout(timer);
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  socket = undefined;
  epoch.value = 0;
  for (const settle of pending.values()) settle(undefined);
  pending.clear();
}

function lost(): void {
  drop();
  if (status.value !== 'signed-out') status.value = 'offline';
  timer = setTimeout(connect, Math.min(LONGEST_RETRY_MS, 200 * 2 ** failures++) * (0.5 + Math.random() / 2));
}

/** A browser hides why a WebSocket was refused, so the token is asked about first. */
export function connect(): void {
  drop();
  const attempt = (timer = setTimeout(lost, ANSWER_WITHIN_MS));
  readTokenStatus().then(
    (tokenStatus) => {
      if (timer !== attempt) return;
      clearTimeout(timer);
      token = tokenStatus.token;
      suspension.value = tokenStatus.suspended;
      if (!tokenStatus.signedIn) {
        status.value = 'signed-out';
        if (tokenStatus.suspended !== undefined) timer = setTimeout(connect, LONGEST_RETRY_MS);
        return;
      }
      socket = new WebSocket(
        urlOf('rpc').href.replace(/^http/, 'ws'),
        token === undefined ? [] : ['stayline', `stayline.token.${token}`],
      );
      socket.onmessage = (event: MessageEvent<string>) => {
        heard(JSON.parse(event.data) as Message);
      };
      socket.onclose = lost;
      check();
    },
    () => {
      if (timer === attempt) lost();
    },
  );
}

/** A path that has gone dead closes nothing, and a page cannot see the gateway's own pings. */
function check(within = patience): void {
  const asked = performance.now();
  call('gateway.ping', {}).catch(() => undefined);
  clearTimeout(timer);
  let unsent = socket?.bufferedAmount ?? 0;
  const judge = () => {
    const left = socket?.bufferedAmount ?? 0;
    if (lastHeard > asked) timer = setTimeout(() => check(), PING_EVERY_MS);
    else if (left < unsent && unsent > 1000)
      timer = setTimeout(judge, ANSWER_WITHIN_MS); // A large prompt is ahead of the ping.
    else {
      patience = Math.min(2 * patience, LONGEST_PATIENCE_MS);
      lost();
    }
    unsent = left;
  };
  timer = setTimeout(judge, within);
}

function wake(): void {
  // Another tab may have signed in meanwhile.
  if (status.value === 'offline' || status.value === 'signed-out') connect();
  else if (status.value === 'online') check(ANSWER_WITHIN_MS);
}

addEventListener('online', wake);
addEventListener('offline', () => {
  if (status.value === 'online') lost();
});
document.addEventListener('visibilitychange', () => {
  if (!document.hidden) wake();
});
