// What the composer offers after a / at the start, or an @ anywhere.
import { call } from '../../net/connection';
import { fieldsOf, listOf, textOf } from '../../state/acp';
import { useQuery, useDebounced } from '../hooks';

const SHOWN = 8;

export interface Suggestion {
  /** What replaces the word that is being typed. */
  word: string;
  hint: string;
}

/** Returns the suggestions for the text before the caret, and where the word that they replace starts. */
export function useSuggestions(
  sessionId: string,
  commands: unknown,
  before: string,
): { start: number; suggestions: Suggestion[] } {
  const mention = /(?:^|\s)@(\S*)$/.exec(before)?.[1];
  const name = useDebounced(mention, 80);
  const files = useQuery(`@${name ?? ' '}`, async (abort) =>
    name === undefined ? [] : (await call('workspace.search', { sessionId, name, limit: 200 }, abort)).matches,
  );
  if (mention !== undefined) {
    const paths =
      name === mention ? (files.data ?? []).map((file) => file.path).sort((a, b) => a.length - b.length) : [];
    return {
      start: before.length - mention.length - 1,
      suggestions: paths.slice(0, SHOWN).map((path) => ({ word: `@${path}`, hint: '' })),
    };
  }
  const all = listOf(commands)
    .map(fieldsOf)
    .map((command) => ({ word: `/${textOf(command.name)}`, hint: textOf(command.description) }));
  return {
    start: 0,
    suggestions: /^\/\S*$/.test(before) ? all.filter((command) => command.word.startsWith(before)).slice(0, SHOWN) : [],
  };
}
