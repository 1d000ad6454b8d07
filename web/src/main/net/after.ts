export const after = (delayMs: number) => new Promise<false>((resolve) => setTimeout(resolve, delayMs, false));
