import { signal } from '@preact/signals';

/** Counts the grants that this page has given or taken back, so that lists of them are read again. */
export const grantChanges = signal(0);
