import type { ComponentChildren } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';

const LINE_REM = 1.21;

/** Draws its lines only once they come near the screen, and until then takes about as much room. */
export function Near({ lines, atOnce, draw }: { lines: number; atOnce: boolean; draw: () => ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(atOnce);
  useEffect(() => {
    if (atOnce) setNear(true);
    if (near || !box.current) return;
    const sight = new IntersectionObserver((changes) => changes.some((each) => each.isIntersecting) && setNear(true), {
      root: box.current.closest('.scroller'),
      rootMargin: '800px 0px',
    });
    sight.observe(box.current);
    return () => sight.disconnect();
  }, [near, atOnce]);
  return near || atOnce ? <>{draw()}</> : <div ref={box} style={{ flex: 'none', height: `${lines * LINE_REM}rem` }} />;
}
