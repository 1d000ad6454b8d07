import { useMemo } from 'preact/hooks';
import { encode } from 'uqr';
import { CopyButton } from '../parts';

function Link({ url }: { url: string }) {
  return (
    <div class="inline">
      <input class="mono" readOnly value={url} aria-label="Link" onFocus={(event) => event.currentTarget.select()} />
      <CopyButton text={url} label="Copy the link" />
    </div>
  );
}

export function LinkCard({ url, about }: { url: string; about: string }) {
  const { size, data } = useMemo(() => encode(url, { border: 4 }), [url]);
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))).join('');
  return /^(localhost$|127\.|\[::1])/.test(new URL(url).hostname) ? (
    <div class="card stack tight">
      <p>
        No other device can reach the gateway yet. Choose a way in under <a href="#/settings">Remote access</a>, or run{' '}
        <code>stayline expose</code>.
      </p>
      <details>
        <summary class="faint">A link for the gateway's own machine</summary>
        <div class="stack tight">
          <p>{about}</p>
          <Link url={url} />
        </div>
      </details>
    </div>
  ) : (
    <div class="card link-card">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="The link as a QR code">
        <path d={squares} />
      </svg>
      <div class="stack tight grow">
        <p>{about}</p>
        <Link url={url} />
      </div>
    </div>
  );
}
