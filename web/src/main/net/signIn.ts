// Turns a pairing or share link into this browser's token.
import { signal } from '@preact/signals';
import type { IssuedToken, SessionPage } from '../protocol';
import { go, sessionRoute } from '../state/route';
import { forgetEverything } from '../state/stored';
import { call, connect, isShareLink, status } from './connection';
import { codeOf, messageOf } from './failure';
import { request } from './http';
import { readTokenStatus, keepToken } from './token';

/** A code that waits for the user to confirm, so that a link preview cannot spend it. */
export const offeredCode = signal<string | undefined>(undefined);
export const linkProblem = signal<string | undefined>(undefined);

export async function signInFromLink(): Promise<void> {
  const [, purpose, secret] = /^#(pair|share)=([\w-]+)/.exec(location.hash) ?? [];
  if (secret !== undefined) {
    go('#/', { replace: true });
    if (purpose === 'share') await enterShared(secret);
    else if ((await readTokenStatus().catch(() => undefined))?.role !== 'owner') offeredCode.value = secret;
  }
  connect();
}

/** A browser that is paired stays so, even while it is suspended, and only goes to the session. */
async function enterShared(token: string): Promise<void> {
  try {
    const { gateway, signedIn, sessionId, suspended } = await readTokenStatus();
    const { sessions } = await request<SessionPage>('POST', 'api/v1/session.list', { token });
    const paired = signedIn ? sessionId === undefined : suspended !== undefined && !isShareLink.value;
    if (!paired) await keepToken(gateway, token);
    if (sessions[0]) go(sessionRoute(sessions[0].sessionId), { replace: true });
  } catch (error) {
    linkProblem.value =
      codeOf(error) === 'unauthenticated'
        ? 'This share link has expired, or has been revoked.'
        : `${messageOf(error)} Open the link again.`;
  }
}

export async function pair(codeOrLink: string, name: string): Promise<void> {
  const code = /#pair=([\w-]+)/.exec(codeOrLink)?.[1] ?? codeOrLink;
  const { gateway } = await readTokenStatus();
  const { token } = await request<IssuedToken>('POST', 'api/v1/pairing.redeem', {
    body: JSON.stringify({ code, name, kind: 'browser' }),
  });
  await keepToken(gateway, token);
  offeredCode.value = linkProblem.value = undefined;
  status.value = 'connecting';
  connect();
}

export async function signOut(): Promise<void> {
  // Others may hold the same share link.
  if (!isShareLink.value) await call('device.leave', {});
  await forgetEverything();
  location.replace(location.pathname);
}
