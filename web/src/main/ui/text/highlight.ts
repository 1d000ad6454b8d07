// Loaded when the first code is shown.
import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import { type ComponentChildren, h } from 'preact';

const lowlight = createLowlight(common);

function nodeOf(node: RootContent): ComponentChildren {
  if (node.type === 'text') return node.value;
  return node.type === 'element'
    ? h('span', { class: (node.properties.className as string[]).join(' ') }, node.children.map(nodeOf))
    : null;
}

export function highlight(code: string, language: string): ComponentChildren {
  return lowlight.registered(language) ? lowlight.highlight(language, code).children.map(nodeOf) : code;
}
