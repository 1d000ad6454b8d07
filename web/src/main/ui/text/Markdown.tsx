// Markdown becomes elements directly, and never HTML. Its own HTML stays text, and an image is only a link.
import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import { decode } from '../../state/route';
import { Code } from './Code';
import { FileLink, looksLikePath, PATH_IN_TEXT } from './FileLink';

/** The parser is not linear on every input. */
const PARSE_UP_TO = 100_000;

const decoded = (text: string) =>
  text.replace(
    /&#?\w{1,10};/g,
    (entity) => new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent,
  );

function link(href: string, children: ComponentChildren): ComponentChildren {
  return /^(https?:\/\/|mailto:)/i.test(href) ? (
    <a href={decoded(href)} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  ) : (
    <FileLink to={decode(href)}>
      <span title={href}>{children}</span>
    </FileLink>
  );
}

/** A link has no other inside it. */
const withPaths = (text: string, inLink: boolean) =>
  inLink || text.length > 5000
    ? text
    : text.split(PATH_IN_TEXT).map((part, index) => (index % 2 ? <FileLink to={part}>{part}</FileLink> : part));

function table({ header, rows }: Tokens.Table): ComponentChildren {
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th class={cell.align ?? ''}>{render(cell.tokens)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td class={cell.align ?? ''}>{render(cell.tokens)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function renderOne(token: MarkedToken, inLink: boolean): ComponentChildren {
  switch (token.type) {
    case 'space':
    case 'def':
      return null;
    case 'paragraph':
      return <p>{render(token.tokens)}</p>;
    case 'heading':
      return (
        <p class={`heading h${token.depth}`} role="heading" aria-level={2}>
          {render(token.tokens)}
        </p>
      );
    case 'code':
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]?.toLowerCase() ?? ''} />;
    case 'blockquote':
      return <blockquote>{render(token.tokens)}</blockquote>;
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{render(token.items)}</ol>
      ) : (
        <ul>{render(token.items)}</ul>
      );
    case 'list_item':
      return <li>{render(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return table(token);
    case 'hr':
      return <hr />;
    case 'br':
      return <br />;
    case 'strong':
      return <strong>{render(token.tokens, inLink)}</strong>;
    case 'em':
      return <em>{render(token.tokens, inLink)}</em>;
    case 'del':
      return <del>{render(token.tokens)}</del>;
    case 'codespan':
      return !inLink && looksLikePath(token.text) ? (
        <FileLink to={token.text}>
          <code>{token.text}</code>
        </FileLink>
      ) : (
        <code>{token.text}</code>
      );
    case 'link':
      return link(token.href, render(token.tokens, true));
    case 'image':
      return link(token.href, `Image: ${token.text || token.href.slice(0, 80)}`);
    case 'text':
      return token.tokens ? render(token.tokens, inLink) : withPaths(decoded(token.raw), inLink);
    case 'escape':
      return token.text;
    case 'html':
      return token.block ? <p class="verbatim">{token.raw}</p> : token.raw;
  }
}

const render = (tokens: readonly Token[], inLink = false): ComponentChildren =>
  tokens.map((token) => renderOne(token as MarkedToken, inLink));

function parse(text: string): ComponentChildren {
  try {
    if (text.length <= PARSE_UP_TO) return render(Lexer.lex(text, { gfm: true, breaks: true }));
  } catch {
    // It is nested too deeply, and is shown as it is.
  }
  return <Code text={text} wrap />;
}

export function Markdown({ text }: { text: string }) {
  return <div class="markdown">{useMemo(() => parse(text), [text])}</div>;
}
