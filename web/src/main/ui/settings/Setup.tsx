import { useState } from 'preact/hooks';
import { Page, Section } from '../parts';
import { Agents } from './Agents';
import { Pairing } from './Pairing';
import { Reach } from './Reach';

/** The settings that a first run needs, in their order. */
export function Setup() {
  const [way, setWay] = useState(0);
  return (
    <Page title="Set up">
      <p class="faint">Install an agent and log it in, let your phone in, and choose a folder to work in.</p>
      <Agents briefly />
      <Reach changed={() => setWay(way + 1)} />
      <Section title="Your phone">
        <Pairing key={way} />
      </Section>
      <Section title="A folder">
        <div class="buttons">
          <a class="button primary" href="#/new">
            Choose one, and start a session
          </a>
        </div>
      </Section>
    </Page>
  );
}
