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

const hexOf = (base64Url: string) =>
  Array.from(atob(base64Url.replaceAll('-', '+').replaceAll('_', '/')), (byte) =>
    byte.charCodeAt(0).toString(16).padStart(2, '0'),
  ).join(' ');

export function LinkCard({ url, about }: { url: string; about: string }) {
  const { size, data } = useMemo(() => encode(url, { border: 4 }), [url]);
  const pin = /&pin=([\w-]+)/.exec(url)?.[1];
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
        {pin && (
          <p class="faint small">
            The browser will warn of the certificate. Go on only if its SHA-256 is <code>{hexOf(pin)}</code>.
          </p>
        )}
      </div>
    </div>
  );
}
