// An estimate has a ~, a sum that lacks some turns a +, and what is not known a ?.
import type { Spent } from '../../protocol';
import { compact } from '../format';

export function costOf({ cost, currency, estimated, turnsWithoutCost }: Spent): string {
  if (cost === undefined) return '?';
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: cost < 0.01 ? 4 : 2 };
  const amount = /^[A-Z]{3}$/.test(currency)
    ? cost.toLocaleString([], { style: 'currency', currency, ...digits })
    : `${cost.toLocaleString([], digits)} ${currency}`;
  return `${estimated ? '~' : ''}${amount}${turnsWithoutCost > 0 ? '+' : ''}`;
}

export const tokenCount = ({ inputTokens, cachedTokens = 0, outputTokens = 0 }: Spent) =>
  inputTokens === undefined ? undefined : inputTokens + cachedTokens + outputTokens;

export function tokensOf(spent: Spent): string {
  const count = tokenCount(spent);
  const guessed = spent.estimated && spent.cost === undefined;
  return count === undefined ? '?' : `${guessed ? '~' : ''}${compact(count)}${spent.turnsWithoutTokens > 0 ? '+' : ''}`;
}

/** Gives the two largest units, as the command does. */
export function spanOf(seconds: number): string {
  const parts = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'min'],
    [seconds % 60, 's'],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  const shown = parts.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map((part) => part.join(' ')).join(' ') || '0 s';
}

export const ownZone = () => new Intl.DateTimeFormat().resolvedOptions().timeZone;
