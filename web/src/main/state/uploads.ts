// Puts files into a session's folder. Nothing is replaced unless the user has said so of the version that is there.
import { signal } from '@preact/signals';
import { call, currentToken } from '../net/connection';
import { codeOf, messageOf } from '../net/failure';
import { fileUrl, request } from '../net/http';
import type { FileStat } from '../protocol';
import { addNotice } from './notices';
import { route } from './route';

/** A file whose name is taken, and which waits for the user's choice. */
export interface NameConflict {
  sessionId: string;
  path: string;
  file: File;
  existing: FileStat;
  /** Whether the user chose to replace an earlier version than this. */
  changed: boolean;
}

/** They outlast the Files tab, since a long upload goes on while it is out of sight. */
export const conflicts = signal<readonly NameConflict[]>([]);

export const put = (sessionId: string, path: string, file: File, replacedVersion?: string) =>
  request<FileStat>('PUT', fileUrl(sessionId, path), {
    body: file,
    token: currentToken(),
    headers: replacedVersion === undefined ? {} : { 'If-Match': `"${replacedVersion}"` },
  });

async function statOf(sessionId: string, path: string): Promise<FileStat | undefined> {
  try {
    return await call('workspace.stat', { sessionId, path });
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Looks first, so that a large file is not sent only to be refused. The gateway checks again as it writes. */
async function putOrAsk(sessionId: string, path: string, file: File, replacedVersion?: string): Promise<void> {
  let existing = await statOf(sessionId, path);
  if (!existing || (replacedVersion !== undefined && existing.version === replacedVersion)) {
    try {
      await put(sessionId, path, file, existing?.version);
      return;
    } catch (error) {
      existing = ['EEXIST', 'version-conflict'].includes(codeOf(error)) ? await statOf(sessionId, path) : undefined;
      if (!existing) throw error;
    }
  }
  conflicts.value = [...conflicts.peek(), { sessionId, path, file, existing, changed: replacedVersion !== undefined }];
  const here = route.peek();
  if (here.page !== 'session' || here.sessionId !== sessionId || here.tab !== 'files')
    addNotice(`${path} exists already, and is not uploaded yet. Choose what to do under that session's Files.`);
}

/** Tries every file, and then names those that failed. */
export async function eachFile(files: readonly File[], take: (file: File) => Promise<void>): Promise<void> {
  const failures: string[] = [];
  for (const file of files)
    await take(file).catch((error: unknown) => failures.push(`${file.name}: ${messageOf(error)}`));
  if (failures.length > 0) throw new Error(failures.join('\n'));
}

export const upload = (sessionId: string, folder: string, files: readonly File[]) =>
  eachFile(files, (file) => putOrAsk(sessionId, folder ? `${folder}/${file.name}` : file.name, file));

export function skip(conflict: NameConflict): void {
  conflicts.value = conflicts.peek().filter((other) => other !== conflict);
}

export async function replace(conflict: NameConflict): Promise<void> {
  await putOrAsk(conflict.sessionId, conflict.path, conflict.file, conflict.existing.version);
  skip(conflict);
}

/** Uploads `notes.txt` as `notes (2).txt`, or with the first number after that which is free. */
export async function keepBoth(conflict: NameConflict): Promise<void> {
  const numbered = (n: number) => conflict.path.replace(/(?<=[^/])((\.tar)?\.[^./]+)?$/, ` (${n})$1`);
  let n = 2;
  while (await statOf(conflict.sessionId, numbered(n))) n++;
  await putOrAsk(conflict.sessionId, numbered(n), conflict.file);
  skip(conflict);
}
