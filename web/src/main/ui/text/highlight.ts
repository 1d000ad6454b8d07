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

/** A run of text in one colour. */
export interface Token {
  text: string;
  style: string;
}

/** Returns each line's tokens, or nothing for a language that is not known. */
export function tokenise(code: string, language: string): Token[][] | undefined {
  if (!lowlight.registered(language)) return undefined;
  const lines: Token[][] = [[]];
  const add = (node: RootContent, style: string) => {
    if (node.type === 'element')
      for (const child of node.children) add(child, (node.properties.className as string[])[0] ?? style);
    else if (node.type === 'text')
      node.value.split('\n').forEach((text, index) => {
        if (index > 0) lines.push([]);
        if (text) lines.at(-1)?.push({ text, style });
      });
  };
  for (const node of lowlight.highlight(language, code).children) add(node, '');
  return lines;
}

export function highlight(code: string, language: string): ComponentChildren {
  return lowlight.registered(language) ? lowlight.highlight(language, code).children.map(nodeOf) : code;
}
