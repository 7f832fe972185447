// Python in colour. The pieces are text nodes, so the code stays exactly as it was written.

import { el } from "viewer/dom.js";

const KEYWORDS =
  "False None True and as assert async await break class continue def del elif else except " +
  "finally for from global if import in is lambda nonlocal not or pass raise return try while " +
  "with yield";

const TOKEN = new RegExp(
  [
    /(?<comment>#.*)/,
    /(?<string>(?:\b[rbfRBF]{1,2})?(?:("""|''')[^]*?(?:\3|$)|(["'])(?:\\.|(?!\4).)*\4?))/,
    /(?<number>\b\d[\w.]*)/,
    new RegExp(`(?<keyword>\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`),
    /(?<call>\b\w+(?=\())/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const LONGEST = 50_000; // characters coloured; the rest is plain, so that the page stays quick

export function highlight(code) {
  const pieces = [];
  let done = 0;
  for (const match of code.slice(0, LONGEST).matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    pieces.push(code.slice(done, match.index), el(`span.${kind}`, {}, match[0]));
    done = match.index + match[0].length;
  }
  return el("pre.code", {}, pieces, code.slice(done));
}
