import { useState } from 'preact/hooks';
import { call } from '../../net/connection';
import { saveFile } from '../../net/http';
import type { Spent, UsageGroup, UsageReport } from '../../protocol';
import { lastName, plural, when } from '../format';
import { useQuery } from '../hooks';
import { ActionButton, Empty, Field, Loaded, Page, Section } from '../parts';
import { costOf, ownZone, spanOf, tokenCount, tokensOf } from './amounts';

const DAY_MS = 86_400_000;

/** Returns the last days as dates, oldest first. */
function lastDays(count: number): string[] {
  const now = new Date();
  const today = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate());
  return Array.from({ length: count }, (_, index) =>
    new Date(today - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

const dayName = (day = '') => new Date(day).toLocaleDateString([], { day: 'numeric', month: 'short', timeZone: 'UTC' });

function Chart({ days, groups, byCost }: { days: string[]; groups: UsageGroup[]; byCost: boolean }) {
  const sizeOf = (spent: Spent) => (byCost ? spent.cost : tokenCount(spent));
  const inWords = byCost ? costOf : tokensOf;
  const peak = groups.toSorted((a, b) => (sizeOf(b.spent) ?? 0) - (sizeOf(a.spent) ?? 0))[0];
  const most = (peak && sizeOf(peak.spent)) ?? 0;
  return (
    <figure class="chart">
      <figcaption class="faint small">
        {byCost ? 'Cost' : 'Tokens'} a day{peak && most > 0 && `, at most ${inWords(peak.spent)}`}
      </figcaption>
      <svg
        viewBox={`0 0 ${days.length * 10} 100`}
        preserveAspectRatio="none"
        role="img"
        aria-label="A bar for each day. The table by day has the figures."
      >
        {groups.map(({ name, spent }) => {
          const size = sizeOf(spent);
          const height = size === undefined ? 100 : Math.max(1, (100 * size) / (most || 1));
          return (
            <rect
              key={name}
              class={size === undefined ? 'unknown' : spent.estimated ? 'estimated' : ''}
              x={days.indexOf(name) * 10 + 1}
              y={100 - height}
              width={8}
              height={height}
            >
              <title>{`${dayName(name)}: ${size === undefined ? 'not known' : inWords(spent)}`}</title>
            </rect>
          );
        })}
      </svg>
      <div class="ends faint small">
        <span>{dayName(days[0])}</span>
        <span>{dayName(days.at(-1))}</span>
      </div>
    </figure>
  );
}

const Groups = ({
  title,
  groups,
  name = (given) => given,
}: {
  title: string;
  groups: UsageGroup[];
  name?: (given: string) => string;
}) => (
  <table class="figures" aria-label={`By ${title.toLowerCase()}`}>
    <thead>
      <tr>
        <th>{title}</th>
        <th>Turns</th>
        <th>Tokens</th>
        <th>Cost</th>
      </tr>
    </thead>
    <tbody>
      {groups.map((group) => (
        <tr key={group.name}>
          <td title={group.name}>{group.name ? name(group.name) : 'Not said'}</td>
          <td>{group.spent.turns}</td>
          <td>{tokensOf(group.spent)}</td>
          <td>{costOf(group.spent)}</td>
        </tr>
      ))}
    </tbody>
  </table>
);

function Report({ report, days, byCost }: { report: UsageReport; days: string[]; byCost: boolean | undefined }) {
  const { total, quotas } = report;
  return (
    <>
      <p class="total">
        <strong>{total.cost === undefined ? 'Cost not known' : costOf(total)}</strong>
        <span class="faint">
          {tokensOf(total)} tokens · {plural(total.turns, 'turn')} · {spanOf(total.seconds)}
        </span>
      </p>
      <Chart days={days} groups={report.byDay} byCost={byCost ?? total.cost !== undefined} />
      {quotas.length > 0 && (
        <Section title="What is left">
          {quotas.map(({ agent, window, used, resetsAt }) => (
            <label key={`${agent} ${window ?? ''}`} class="field">
              <span>
                {agent}
                {window && ` (${window.replaceAll('_', ' ')})`}:{' '}
                {used === undefined ? 'within its allowance' : `${Math.round(100 - 100 * used)}% left`}
                {resetsAt && `, until ${when(resetsAt)}`}
              </span>
              {used !== undefined && <meter value={1 - used} />}
            </label>
          ))}
        </Section>
      )}
      <Groups title="Agent" groups={report.byAgent} />
      <Groups title="Model" groups={report.byModel} />
      <Groups title="Repository" groups={report.byRepository} name={lastName} />
      <Groups title="Day" groups={report.byDay.toReversed()} name={dayName} />
      <p class="faint small">~ is an estimate, + lacks the turns of agents that did not say, and ? is not known.</p>
    </>
  );
}

export function Usage() {
  const [count, setCount] = useState(30);
  const [measure, setMeasure] = useState('');
  const days = lastDays(count);
  const period = { since: days[0], timeZone: ownZone() };
  const report = useQuery(String(count), (abort) => call('usage.report', period, abort));
  const save = async (csv: boolean) => {
    const whole = await call('usage.report', { ...period, csv });
    saveFile(
      csv ? 'usage.csv' : 'usage.json',
      'application/octet-stream',
      csv ? ['\ufeff', whole.csv ?? ''] : [JSON.stringify(whole)],
    );
  };
  return (
    <Page title="Usage">
      <div class="fields">
        <Field label="Period">
          <select value={count} onChange={(event) => setCount(Number(event.currentTarget.value))}>
            {[7, 30, 90, 365].map((each) => (
              <option key={each} value={each}>
                {each} days
              </option>
            ))}
          </select>
        </Field>
        <Field label="Chart">
          <select
            value={measure || (report.data?.total.cost === undefined ? 'tokens' : 'cost')}
            onChange={(event) => setMeasure(event.currentTarget.value)}
          >
            <option value="cost">Cost</option>
            <option value="tokens">Tokens</option>
          </select>
        </Field>
      </div>
      <Loaded query={report}>
        {(data) =>
          data.lines.length === 0 ? (
            <Empty icon="chart" title="No turn has ended in this period" />
          ) : (
            <>
              <Report report={data} days={days} byCost={measure ? measure === 'cost' : undefined} />
              <div class="buttons">
                <ActionButton action={() => save(true)}>Save as CSV</ActionButton>
                <ActionButton action={() => save(false)}>Save as JSON</ActionButton>
              </div>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
