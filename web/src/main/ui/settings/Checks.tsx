import type { Check } from '../../protocol';
import { Icon } from '../Icon';
import { Advice } from '../parts';

export const Checks = ({ checks }: { checks: Check[] }) => (
  <ul class="list">
    {checks.map((check) => (
      <li key={check.name} class="entry">
        <span
          class={check.health === 'ok' ? 'good' : check.health === 'failed' ? 'bad' : 'warn'}
          role="img"
          aria-label={check.health}
        >
          <Icon name={check.health === 'ok' ? 'check' : 'alert'} />
        </span>
        <span class="grow">
          <span class="title">{check.name}</span>
          <Advice text={[check.message.replace(/\.$/, ''), check.remedy].filter(Boolean).join('. ')} />
        </span>
      </li>
    ))}
  </ul>
);
