export const quantile = (values, share) =>
  Math.round(values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]);

/** Runs in the page, and returns the times between frames. */
export async function scroll(element, [frames, pixels]) {
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames;) {
    element.scrollTop += pixels;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}
