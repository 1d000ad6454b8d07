import { execSync } from 'node:child_process';
import { defineConfig } from '@playwright/test';

const DESKTOP = { viewport: { width: 1280, height: 800 } };
const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

const long = process.env.SUITES === 'short' ? [/@long/] : [];

export default defineConfig({
  testDir: 'src/test',
  testMatch: '*.spec.js',
  outputDir: 'target/test-results',
  workers: 1,
  timeout: 120_000,
  expect: { timeout: 30_000 },
  reporter: 'list',
  forbidOnly: true,
  use: {
    actionTimeout: 30_000,
    // A spinner that is drawn in software takes most of a core.
    reducedMotion: 'reduce',
    launchOptions: {
      executablePath: execSync('command -v chromium').toString().trim(),
      // No name resolves, so that nothing leaves loopback.
      args: [
        '--disable-gpu',
        '--disable-quic',
        // The first two are the address bar's pop-ups, which take a second of work for each window. This option
        // replaces Playwright's own, so the others repeat what matters of that.
        '--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding',
        '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*',
        // Encoding and decoding pictures in software would otherwise take both cores.
        '--use-fake-device-for-media-stream=fps=5',
        '--use-fake-ui-for-media-stream',
        '--allow-loopback-in-peer-connection',
      ],
    },
  },
  projects: [
    { name: 'desktop', grepInvert: [/@phone-only|@real|@live|@upgrade/, ...long], use: DESKTOP },
    // What runs at both sizes is long only on a desktop.
    { name: 'phone', grep: /@phone/, grepInvert: long.map(() => /@phone-only @long/), use: PHONE },
    // LiveMediaIT runs this one, with the cores to itself.
    { name: 'live', grep: /@live/, grepInvert: long, outputDir: 'target/live-results', use: DESKTOP },
    // ThirdPartyAgentsIT runs this one, on a network of its own.
    { name: 'real', grep: /@real/, outputDir: 'target/real-results', use: PHONE },
    // bench/upgrade runs this one, with the last release built.
    { name: 'upgrade', grep: /@upgrade/, use: PHONE },
  ],
});
