import { useEffect, useState } from 'preact/hooks';
import { visible } from '../../state/acp';
import { bytes } from '../format';
import { languageOf } from '../text/colours';

const TYPES = new Map(
  Object.entries({
    png: 'png',
    jpg: 'jpeg',
    jpeg: 'jpeg',
    gif: 'gif',
    webp: 'webp',
    avif: 'avif',
    bmp: 'bmp',
    ico: 'x-icon',
    svg: 'svg+xml',
  }),
);

export const imageTypeOf = (path: string) => TYPES.get(languageOf(path));

/** From a data address, since an SVG file that was opened from a blob's would run its script as this page. */
export function Picture({ path, data, label }: { path: string; data: ArrayBuffer; label?: string }) {
  const [source, setSource] = useState<string | undefined>(undefined);
  const [size, setSize] = useState('');
  useEffect(() => {
    const reader = new FileReader();
    reader.onload = () => setSource(reader.result as string);
    reader.readAsDataURL(new Blob([data], { type: `image/${imageTypeOf(path) ?? 'png'}` }));
  }, [data]);
  return (
    <figure class="picture">
      {source !== undefined && (
        <img
          src={source}
          alt={[label, visible(path)].filter(Boolean).join(': ')}
          onLoad={({ currentTarget }) => setSize(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
          onError={() => setSize('not an image that this browser reads')}
        />
      )}
      <figcaption class="faint small">{[label, size, bytes(data.byteLength)].filter(Boolean).join(' · ')}</figcaption>
    </figure>
  );
}
