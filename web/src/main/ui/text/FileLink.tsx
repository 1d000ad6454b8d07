// Makes the paths that a conversation names open in the file viewer.
import { type ComponentChildren, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { fileRoute } from '../../state/route';

/** `from` is the folder, below the session's own, from which a relative path starts. */
export const Folder = createContext<{ sessionId: string; root: string; from?: string } | undefined>(undefined);

const PLACE = /^(?:file:\/\/)?(.+?)(?:(?::|#L)(\d+)(?:[:-]L?\d+)?)?$/;
const NAME = String.raw`[\p{L}\p{N}_.@+\[\]()-]*\.[A-Za-z][A-Za-z\d]{0,7}`;
const FOLDERS = String.raw`\/?(?:[\p{L}\p{N}_.@+\[\]-]+\/)+`;
const LINE = String.raw`:\d+(?:[:-]\d+)?`;
const COMMON_ENDING =
  /^[\p{L}\p{N}_.-]+\.(md|txt|json|toml|ya?ml|html|css|[cm]?[jt]sx?|py|java|kt|go|rs|rb|php|sh|sql|c|h|cpp|cs|swift)$/u;

/** In running text, only what can hardly be anything but a path. */
export const PATH_IN_TEXT = new RegExp(
  String.raw`(?<=^|[\s(])(?=[^(])(${FOLDERS}${NAME}(?:${LINE})?|${NAME}${LINE})(?=$|[\s),;]|[.:](?:\s|$))`,
  'u',
);

export const looksLikePath = (code: string) =>
  code.length < 500 && (PATH_IN_TEXT.exec(code)?.[0] === code || COMMON_ENDING.test(code));

/** It is only its children where the path is outside the session's folder. */
export function FileLink({ to, children }: { to: string; children: ComponentChildren }) {
  const folder = useContext(Folder);
  const [, named = '', line] = PLACE.exec(to) ?? [];
  if (!folder || /^(\w+:|~|#)/.test(named)) return <>{children}</>;
  const names: string[] = [];
  for (const name of (named.startsWith('/') ? named : `${folder.root}/${folder.from ?? ''}/${named}`).split('/'))
    if (name === '..') names.pop();
    else if (name && name !== '.') names.push(name);
  const whole = `/${names.join('/')}`;
  const top = folder.root.replace(/\/?$/, '/');
  return whole.startsWith(top) ? (
    <a href={fileRoute(folder.sessionId, whole.slice(top.length), line === undefined ? undefined : Number(line))}>
      {children}
    </a>
  ) : (
    <>{children}</>
  );
}
