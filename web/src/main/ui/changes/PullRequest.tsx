import { useEffect } from 'preact/hooks';
import { call } from '../../net/connection';
import type { BranchStanding } from '../../protocol';
import { visible } from '../../state/acp';
import { go, sessionRoute } from '../../state/route';
import { useQuery } from '../hooks';
import { ActionButton, Advice } from '../parts';

const LOOK_AGAIN_MS = 20_000;
const TONES: Partial<Record<string, string>> = {
  passed: 'allow',
  open: 'allow',
  merged: 'allow',
  failed: 'deny',
  pending: 'ask',
};

const Outside = ({ url, text }: { url: string | undefined; text: string }) =>
  url ? (
    <a class="grow title" href={url} target="_blank" rel="noopener noreferrer">
      {visible(text)}
    </a>
  ) : (
    <span class="grow title">{visible(text)}</span>
  );

export function PullRequest({
  sessionId,
  standing,
  onPushed,
}: {
  sessionId: string;
  standing: BranchStanding;
  onPushed: () => void;
}) {
  const status = useQuery(
    sessionId,
    (abort) => call('pull.get', { sessionId }, abort),
    `${standing.head} ${standing.pushed}`,
  );
  const { pull, link, advice } = status.data ?? {};
  const isOpen = pull?.state === 'open' || pull?.state === 'draft';
  useEffect(() => {
    const timer = isOpen ? setInterval(() => document.hidden || status.reload(), LOOK_AGAIN_MS) : undefined;
    return () => clearInterval(timer);
  }, [isOpen]);
  const open = () => call('pull.open', { sessionId }).then(onPushed).then(status.reload);
  const fix = (check: string) => call('pull.fix', { sessionId, check }).then(() => go(sessionRoute(sessionId)));
  return (
    <>
      {pull && (
        <ul class="list" aria-label="Pull request">
          <li class="entry">
            <Outside url={pull.url} text={`#${pull.number} ${pull.title}`} />
            <span class={`tag ${TONES[pull.state] ?? ''}`}>{pull.state}</span>
          </li>
          {pull.checks.map(({ name, state, url }) => (
            <li class="entry small">
              <Outside url={url} text={name} />
              {state === 'failed' && isOpen && <ActionButton action={() => fix(name)}>Send to the agent</ActionButton>}
              <span class={`tag ${TONES[state] ?? ''}`}>{state}</span>
            </li>
          ))}
        </ul>
      )}
      {status.data &&
        !isOpen &&
        pull?.state !== 'merged' &&
        standing.ahead > 0 &&
        (advice === undefined || link !== undefined) && (
          <div class="buttons">
            {advice === undefined ? (
              <ActionButton action={open}>Open a pull request</ActionButton>
            ) : (
              <>
                <a class="button" href={link} target="_blank" rel="noopener noreferrer">
                  Open a pull request on the forge
                </a>
                <Advice text={advice} />
              </>
            )}
          </div>
        )}
    </>
  );
}
