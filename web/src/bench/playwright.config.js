import config from '../../playwright.config.js';

export default { ...config, testDir: '.', outputDir: '../../target/bench', projects: config.projects.slice(0, 1) };
