import { useMemo } from 'preact/hooks';
import { encode } from 'uqr';
import { CopyButton } from '../parts';

export function LinkCard({ url, about }: { url: string; about: string }) {
  const { size, data } = useMemo(() => encode(url, { border: 4 }), [url]);
  const squares = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))).join('');
  return (
    <div class="card link-card">
      <svg class="qr" viewBox={`0 0 ${size} ${size}`} role="img" aria-label="The link as a QR code">
        <path d={squares} />
      </svg>
      <div class="stack tight grow">
        <p>{about}</p>
        <div class="inline">
          <input
            class="mono"
            readOnly
            value={url}
            aria-label="Link"
            onFocus={(event) => event.currentTarget.select()}
          />
          <CopyButton text={url} label="Copy the link" />
        </div>
        {/^(localhost|127\.|\[::1])/.test(new URL(url).hostname) && (
          <p class="faint small">
            This address works only on the gateway's own machine. For other devices, start it with{' '}
            <code>--public-url</code> or <code>--listen</code>.
          </p>
        )}
      </div>
    </div>
  );
}
