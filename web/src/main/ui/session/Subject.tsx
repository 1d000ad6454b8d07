import type { ComponentChildren } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';

/**
 * What a request asks. It never shrinks: where the screen has no room for it, the dock scrolls. If it is long, it says
 * that there is more, and can be opened whole. `onSight` hears whether any of it is on the screen.
 */
export function Subject({ onSight, children }: { onSight: (inSight: boolean) => void; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const marker = useRef<HTMLSpanElement>(null);
  const [whole, setWhole] = useState(false);
  const [cut, setCut] = useState(false);
  const measure = () => setCut(box.current !== null && box.current.scrollHeight > box.current.clientHeight + 1);
  useLayoutEffect(measure);
  useEffect(() => {
    const sight = new IntersectionObserver((changes) => onSight(changes.at(-1)?.isIntersecting ?? false));
    const size = new ResizeObserver(measure);
    if (marker.current) sight.observe(marker.current);
    if (box.current) size.observe(box.current);
    return () => {
      sight.disconnect();
      size.disconnect();
    };
  }, []);
  return (
    <div class="subject-frame">
      <div class={whole ? 'subject whole stack tight' : 'subject stack tight'} ref={box} tabIndex={0}>
        {children}
      </div>
      <span class="sight-marker" ref={marker} />
      {cut && (
        <button type="button" class="more" onClick={() => setWhole(true)}>
          There is more. Show all of it
        </button>
      )}
    </div>
  );
}
