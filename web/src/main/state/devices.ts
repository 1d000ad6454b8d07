import { signal } from '@preact/signals';

/** Rises when this page may have changed a device. Lists of devices, links and rules then read again. */
export const deviceChanges = signal(0);
