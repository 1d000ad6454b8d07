// What this browser remembers. Keys carry the base path, since one origin may have several gateways.
import { effect, signal } from '@preact/signals';
import { clear, createStore } from 'idb-keyval';

const prefix = `${location.pathname} `;

export const database = createStore(`stayline ${location.pathname}`, 'values');

export const recall = (key: string) => localStorage.getItem(prefix + key) ?? '';

export function remember(key: string, value: string): void {
  try {
    if (value) localStorage.setItem(prefix + key, value);
    else localStorage.removeItem(prefix + key);
  } catch {
    // The storage is full. What is on the page still works.
  }
}

export async function forgetEverything(): Promise<void> {
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefix)) localStorage.removeItem(key);
  await clear(database);
}

/** `crypto.randomUUID` is missing over plain HTTP. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => '0123456789abcdefghjkmnpqrstvwxyz'[byte & 31]).join(
    '',
  );

/** Empty follows the system. */
export const theme = signal(recall('theme'));
effect(() => {
  remember('theme', theme.value);
  document.documentElement.dataset.theme = theme.value;
});
