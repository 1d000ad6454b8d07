import { mayDrive } from '../../net/connection';
import { route } from '../../state/route';
import { sessions, waiting } from '../../state/sessions';
import { lastName } from '../format';
import { Icon } from '../Icon';
import { byProject, SessionList } from './SessionList';

export const PLACES = [
  ['schedules', 'clock', 'Schedules'],
  ['races', 'flag', 'Races'],
  ['usage', 'chart', 'Usage'],
] as const;

export function Sidebar() {
  const current = (page: string) => (route.value.page === page ? 'page' : undefined);
  const open = sessions.value?.filter((session) => session.state !== 'closed') ?? [];
  const pinned = Map.groupBy(
    open.filter((session) => session.pinned),
    () => 'Pinned',
  );
  return (
    <nav class="sidebar" aria-label="Sessions">
      <button type="button" class="skip" onClick={() => document.querySelector<HTMLElement>('main h1')?.focus()}>
        Skip to the page
      </button>
      <p class="brand">
        <img class="logo" src="icon.svg" alt="" />
        Stayline
      </p>
      {mayDrive.value && (
        <a class="entry" href="#/new" aria-current={current('new')}>
          <Icon name="plus" />
          New session
        </a>
      )}
      <a class="entry" href="#/" aria-current={current('inbox')}>
        <Icon name="inbox" />
        <span class="grow">Inbox</span>
        {waiting.value.length > 0 && (
          <span class="count">
            {waiting.value.length}
            <span class="unseen"> waiting</span>
          </span>
        )}
      </a>
      <div class="projects">
        {[...pinned, ...byProject(open.filter((session) => !session.pinned))].map(([project, its]) => (
          <div key={project}>
            <p class="label" title={project}>
              {lastName(project)}
            </p>
            <SessionList sessions={its} brief />
          </div>
        ))}
      </div>
      {PLACES.map(([page, icon, name]) => (
        <a key={page} class="entry" href={`#/${page}`} aria-current={current(page)}>
          <Icon name={icon} />
          {name}
        </a>
      ))}
      <a class="entry" href="#/rooms" aria-current={current('rooms')}>
        <Icon name="people" />
        Rooms
      </a>
      <a class="entry" href="#/settings" aria-current={current('settings')}>
        <Icon name="settings" />
        Settings
      </a>
    </nav>
  );
}
