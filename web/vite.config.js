import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { defineConfig } from 'vite';

const root = resolve(import.meta.dirname, 'src/main');

/** Tells the service worker which files to keep, and puts a compressed copy beside each for the gateway to serve. */
const finish = {
  name: 'finish',
  generateBundle: {
    order: 'post',
    handler(_, bundle) {
      // The terminal is large, and of no use without the gateway.
      const kept = [...Object.keys(bundle).filter((name) => /^assets\/(?!emulator-)/.test(name)), 'icon.svg'];
      bundle['sw.js'].code = bundle['sw.js'].code.replace('BUILT_FILES', JSON.stringify(kept));
      for (const [name, file] of Object.entries(bundle)) {
        this.emitFile({
          type: 'asset',
          fileName: `${name}.gz`,
          source: gzipSync(file.code ?? file.source, { level: 9 }),
        });
      }
    },
  },
};

export default defineConfig({
  root,
  base: './',
  plugins: [finish],
  build: {
    outDir: resolve(import.meta.dirname, 'target/classes/dev/stayline/web'),
    emptyOutDir: true,
    // Older targets would rewrite light-dark(), which the theme switch depends on.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    modulePreload: { polyfill: false },
    license: { fileName: 'licenses.txt' },
    rolldownOptions: {
      input: { index: resolve(root, 'index.html'), sw: resolve(root, 'worker/sw.ts') },
      output: { entryFileNames: ({ name }) => (name === 'sw' ? 'sw.js' : 'assets/[name]-[hash].js') },
    },
  },
});
