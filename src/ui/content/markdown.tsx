import { Lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { Code, LongText, MAX_SHOWN } from "./code";

/** Markdown as elements, never as HTML. Markup in it shows as text, and images do not load. */
export function Markdown({ text }: { text: string }): JSX.Element {
  return <div class="markdown">{text.length > MAX_SHOWN ? <LongText text={text} /> : parsed(text)}</div>;
}

function parsed(text: string): ComponentChildren {
  try {
    return draw(Lexer.lex(text));
  } catch {
    // Nested more deeply than the parser's stack allows.
    return <LongText text={text} />;
  }
}

function draw(tokens: Token[] = []): ComponentChildren {
  return (tokens as MarkedToken[]).map(drawToken);
}

function drawToken(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p>{draw(token.tokens)}</p>;
    case "heading":
      return <h3>{draw(token.tokens)}</h3>;
    case "blockquote":
    case "strong":
    case "em":
    case "del": {
      const Tag = token.type;
      return <Tag>{draw(token.tokens)}</Tag>;
    }
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "code":
      return <Code text={token.text} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? draw(token.tokens) : token.text;
    case "link":
      return /^https?:\/\//i.test(token.href) ? (
        <a href={token.href} title={token.href} target="_blank" rel="noreferrer">
          {draw(token.tokens)}
        </a>
      ) : (
        token.raw
      );
    case "list": {
      const items = token.items.map((item) => <li>{draw(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          <thead>
            <tr>
              {token.header.map((cell) => (
                <th>{draw(cell.tokens)}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {token.rows.map((row) => (
              <tr>
                {row.map((cell) => (
                  <td>{draw(cell.tokens)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      );
    default:
      return token.raw;
  }
}
