import { route } from '../../state/route';
import { RacePage, Races } from './Races';
import { Schedules } from './Schedules';
import { Usage } from './Usage';

export function CurrentTaskPage() {
  const here = route.value;
  if (here.page !== 'races') return here.page === 'usage' ? <Usage /> : <Schedules />;
  return here.raceId ? <RacePage key={here.raceId} raceId={here.raceId} /> : <Races />;
}
