// Building elements. Strings always become text nodes: nothing here parses markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return put(node, children);
}

/** `el("a.chip.current", {href}, ...children)` */
export function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  return fill(node, attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replace a node's children. Lists are flattened, and null, false and "" left out. */
export function put(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const drawn = new WeakMap();

/** Like `put`, but only if `data` differs from last time: selection and focus then survive. */
export function redraw(node, data, draw) {
  const key = JSON.stringify(data);
  if (drawn.get(node) === key) return false;
  drawn.set(node, key);
  put(node, draw());
  return true;
}

const ICONS = {
  first: "M3 3h2v10H3zM13 3v10L6 8z",
  back: "M10.5 2.5 5 8l5.5 5.5 1.3-1.3L7.6 8l4.2-4.2z",
  play: "M4.5 2.5v11L13.5 8z",
  pause: "M4 3h3v10H4zM9 3h3v10H9z",
  forward: "M5.5 2.5 11 8l-5.5 5.5-1.3-1.3L8.4 8 4.2 3.8z",
  last: "M11 3h2v10h-2zM3 3v10l7-5z",
};

export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 16 16" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick) =>
  el("button.square", { "aria-label": label, title: label, onclick }, icon(name));

export const checkbox = (label, onchange) =>
  el("label.check", {}, el("input", { type: "checkbox", onchange }), label);

export const card = (title, ...children) =>
  el("section.card", { "aria-label": title }, el("h2", {}, title), children);

export const stat = (label, value, aside) =>
  el("div.stat", {}, el("dt", {}, label), el("dd", {}, value, aside && el("small", {}, aside)));

export const notice = (text) => el("p.notice", {}, text);
