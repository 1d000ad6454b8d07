// Turns a pairing or share link into the cookie.
import { signal } from '@preact/signals';
import type { IssuedToken, SessionPage } from '../protocol';
import { go, sessionRoute } from '../state/route';
import { forgetEverything } from '../state/stored';
import { call, connect, isShareLink, status } from './connection';
import { codeOf, messageOf } from './failure';
import { request } from './http';

/** A code that waits for the user's word, so that a link preview cannot spend it. */
export const offeredCode = signal<string | undefined>(undefined);
export const linkProblem = signal<string | undefined>(undefined);

interface Standing {
  signedIn: boolean;
  role?: string;
  sessionId?: string;
}

export async function admit(): Promise<void> {
  const [, purpose, secret] = /^#(pair|share)=([\w-]+)/.exec(location.hash) ?? [];
  if (secret !== undefined) {
    go('#/', { replace: true });
    const standing = await request<Standing>('GET', 'auth/cookie').catch((): Standing => ({ signedIn: false }));
    if (purpose === 'share') await enterShared(secret, standing);
    else if (standing.role !== 'owner') offeredCode.value = secret;
  }
  connect();
}

/** A browser that is paired stays so, and only goes to the session. */
async function enterShared(token: string, standing: Standing): Promise<void> {
  try {
    const { sessions } = await request<SessionPage>('POST', 'api/v1/session.list', { token });
    if (!standing.signedIn || standing.sessionId !== undefined) await request('POST', 'auth/cookie', { token });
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
  const { token } = await request<IssuedToken>('POST', 'api/v1/pairing.redeem', {
    body: JSON.stringify({ code, name, kind: 'browser' }),
  });
  await request('POST', 'auth/cookie', { token });
  offeredCode.value = linkProblem.value = undefined;
  status.value = 'connecting';
  connect();
}

export async function signOut(): Promise<void> {
  // Others may hold the same share link.
  if (!isShareLink.value) await call('device.leave', {});
  await request('DELETE', 'auth/cookie');
  await forgetEverything();
  location.replace(location.pathname);
}
