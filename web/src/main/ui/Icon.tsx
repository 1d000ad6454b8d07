const PATHS = {
  back: 'M15 5l-7 7 7 7',
  right: 'M9 5l7 7-7 7',
  up: 'M12 19V5M6 11l6-6 6 6',
  down: 'M12 5v14M6 13l6 6 6-6',
  plus: 'M12 5v14M5 12h14',
  close: 'M6 6l12 12M18 6L6 18',
  check: 'M5 13l4 4L19 7',
  stop: 'M7 7h10v10H7z',
  edit: 'M4 20l1-4L16 5l3 3L8 19zM14 7l3 3',
  attach: 'M17 8v8a5 5 0 01-10 0V7a3 3 0 016 0v9a1 1 0 01-2 0V8',
  search: 'M10.5 4a6.5 6.5 0 100 13 6.5 6.5 0 000-13zM20 20l-4.8-4.8',
  settings: 'M4 7h9M17 7h3M4 17h3M11 17h9M15 5v4M9 15v4',
  inbox: 'M4 13l2-8h12l2 8v6H4zM4 13h5l1 2h4l1-2h5',
  folder: 'M3 6h6l2 2h10v11H3z',
  file: 'M6 3h8l4 4v14H6zM14 3v4h4',
  terminal: 'M5 7l5 5-5 5M12 17h7',
  globe: 'M12 3a9 9 0 100 18 9 9 0 000-18zM3 12h18M12 3c-4 5-4 13 0 18 4-5 4-13 0-18',
  thought: 'M9 18h6M10 21h4M12 3a6 6 0 00-3 11.2V15h6v-.8A6 6 0 0012 3z',
  tool: 'M12 4l8 8-8 8-8-8z',
  eye: 'M2 12c5-8 15-8 20 0-5 8-15 8-20 0zM12 9.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5z',
  download: 'M12 4v11M7 10l5 5 5-5M5 20h14',
  copy: 'M9 9h11v11H9zM5 15H4V4h11v1',
  phone: 'M5 4h4l2 5-2.5 1.5a11 11 0 005 5L15 13l5 2v4l-1 1A16 16 0 014 5z',
  microphone: 'M9 6a3 3 0 016 0v5a3 3 0 01-6 0zM6 11a6 6 0 0012 0M12 17v4',
  muted: 'M9 6a3 3 0 016 0v5a3 3 0 01-6 0zM6 11a6 6 0 0012 0M12 17v4M4 4l16 16',
  camera: 'M3 7h12v10H3zM15 11l6-3v8l-6-3',
  screen: 'M3 5h18v11H3zM9 20h6M12 16v4',
  people: 'M9 5a3 3 0 100 6 3 3 0 000-6zM3 19a6 5 0 0112 0M16 5.3a3 3 0 010 5.4M18 14.7c1.8.9 3 2.4 3 4.3',
  rewind: 'M4 4v6h6M4.5 10A8 8 0 114 13',
  clock: 'M12 3a9 9 0 100 18 9 9 0 000-18zM12 7v5l3 2',
  chart: 'M5 20v-7M12 20V4M19 20V9',
  flag: 'M5 21V4h13l-3 4 3 4H5',
  pin: 'M9 3h6l-1 7 4 4H6l4-4zM12 14v7',
  alert: 'M12 4l9 16H3zM12 10v4M12 17v.1',
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }) => (
  <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
