// Where documents come from: the server, or the blocks that an exported page carries.

export const live = document.body.dataset.source === "server";

export const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));

/** A block's base64. The page starts while the browser is still reading a large file. */
async function block(path) {
  // A block is whole once something follows it.
  while (!document.getElementById(path)?.nextSibling) {
    if (document.readyState !== "loading") throw new Error("This file is cut short: copy it again.");
    await sleep(10);
  }
  return document.getElementById(path).text;
}

/** The bytes behind base64 of zlib. */
export async function inflate(text) {
  const packed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function get(path) {
  if (!live) return JSON.parse(new TextDecoder().decode(await inflate(await block(path))));
  const response = await fetch(path).catch(() => {
    throw new Error("The viewer's server does not answer. This is the last that it sent.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

export const pictureUrl = async (path) =>
  live ? path : `data:image/png;base64,${await block(path)}`;
