// Where documents come from: the server, or the blocks that an exported page carries.

const blocks = new Map(
  Array.from(document.querySelectorAll("script[data-path]"), (block) => [block.dataset.path, block]),
);

export const live = blocks.size === 0;

/** The bytes behind base64 of zlib. */
export async function inflate(text) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function get(path) {
  if (!live) return JSON.parse(new TextDecoder().decode(await inflate(blocks.get(path).text)));
  const response = await fetch(path).catch(() => {
    throw new Error("The viewer's server does not answer. This is the last that it sent.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const pictureUrl = (path) =>
  live ? path : `data:image/png;base64,${blocks.get(path).text}`;
