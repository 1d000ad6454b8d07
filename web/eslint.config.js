import js from '@eslint/js';
import typescript from 'typescript-eslint';

export default [
  { ignores: ['target', 'src/main/protocol.ts'] },
  js.configs.recommended,
  // Tests and scripts run in Node.js and in the page, and have no types.
  { files: ['**/*.js'], rules: { 'no-undef': 'off' } },
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ['**/*.ts', '**/*.tsx'] })),
  {
    files: ['**/*.ts', '**/*.tsx'],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidOperator: true },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: '[name.name="dangerouslySetInnerHTML"], [property.name="innerHTML"]', message: 'Text stays text.' },
      ],
    },
  },
];
