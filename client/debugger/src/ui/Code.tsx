import type { VNode } from "preact";

const KINDS = {
  comment: /#.*/,
  string: /"[^"]*"?|'[^']*'?/,
  call: /\b(?!(?:if|and|or|not)\b)[a-z_]\w*(?=\()/,
  keyword: /\b(?:where|if|else|let|and|or|not|true|false)\b/,
  component: /\b[A-Z]\w*/,
  number: /\b\d[\w.]*/,
};

// Splitting by this gives plain text, then a token or nothing for each kind, and so on in turn.
const TOKEN = new RegExp(
  Object.values(KINDS)
    .map(({ source }) => `(${source})`)
    .join("|"),
);
const CLASSES = ["plain", ...Object.keys(KINDS)];

/** A match or a program, in colour. */
export function Code({ text }: { text: string }): VNode {
  return (
    <code class="code">
      {text
        .split(TOKEN)
        .map((piece, i) => piece && <span class={CLASSES[i % CLASSES.length]}>{piece}</span>)}
    </code>
  );
}
