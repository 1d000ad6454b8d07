// This browser's token. It is kept in the origin's own storage, which other ports of the host can neither read nor
// write, and never in a cookie, which they can.
import { get, set, update } from 'idb-keyval';
import type { IssuedToken, Ready, Role } from '../protocol';
import { database, newId, recall } from '../state/stored';
import { codeOf } from './failure';
import { request } from './http';

export interface TokenStatus {
  gateway: string;
  signedIn: boolean;
  role?: Role;
  sessionId?: string;
  /** Why the token is stopped until an owner reinstates it. */
  suspended?: string;
  /** What the cookie of Stayline 0.1.0 holds, or what another port has put there. */
  oldTokens: string[];
  /** Absent where the gateway asks for none. */
  token?: string;
}

/** Who this browser was at its last connection before the page was loaded. */
export const lastIdentity = (JSON.parse(recall('me') || 'null') as Ready | null) ?? undefined;

/** One address may lead to several gateways in turn, as a forwarded port does. */
const keyOf = (gateway: string) => `token ${gateway}`;

export const keepToken = (gateway: string, token: string) => set(keyOf(gateway), token, database);

/**
 * Trades the cookie of Stayline 0.1.0 for a token that no other port has seen. The gateway also wants the device's
 * id, which only this origin's storage has, so a cookie is of no use to who took it, and a planted one is refused.
 */
async function replaceOldCookie({ gateway, oldTokens }: TokenStatus): Promise<void> {
  if (lastIdentity && (await get(keyOf(gateway), database)) === undefined) {
    // With the same nonce, a second tab or a second try gets the same token.
    await update<string>('nonce', (kept) => kept ?? newId() + newId() + newId() + newId(), database);
    const nonce = await get<string>('nonce', database);
    for (const token of oldTokens) {
      try {
        const body = JSON.stringify({ token, deviceId: lastIdentity.deviceId, nonce });
        const renewed = await request<IssuedToken>('POST', 'api/v1/device.renew', { body });
        await update<string>(keyOf(gateway), (kept) => kept ?? renewed.token, database);
        break;
      } catch (error) {
        if (!['unauthenticated', 'invalid-params'].includes(codeOf(error))) throw error;
      }
    }
  }
  await request('DELETE', 'auth/cookie');
}

/** Asks which gateway this is, and then what the token that is kept for it is good for. */
export async function readTokenStatus(): Promise<TokenStatus> {
  const tokenless = await request<TokenStatus>('GET', 'auth/browser');
  if (tokenless.oldTokens.length > 0) await replaceOldCookie(tokenless);
  const token = await get<string>(keyOf(tokenless.gateway), database);
  if (token === undefined) return tokenless;
  const tokenStatus = await request<TokenStatus>('GET', 'auth/browser', { token });
  return tokenStatus.signedIn || tokenStatus.suspended !== undefined ? { ...tokenStatus, token } : tokenless;
}
