// Builds elements. Strings only ever become text nodes, so no name can become markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.assign(element.style, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": true }, svg("use", { href: `#icon-${name}` }));

export const quiet = (...children) => html("p", { class: "quiet" }, ...children);

export const along = (fraction) => `${(100 * fraction).toFixed(2)}%`;

export const link = (parameters) => `#${new URLSearchParams(parameters)}`;

export const reportLink = ({ vehicle, test }) => `report?${new URLSearchParams({ vehicle, test })}`;

// Unchanged content is left alone: that keeps focus and selections, and screen readers quiet.
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setChildren(parent, ...children) {
  const wanted = html("div", {}, ...children);
  const nodes = [...wanted.childNodes];
  const present = [...parent.childNodes];
  nodes.forEach((node, place) => {
    if (!present[place]) parent.append(node);
    else if (!node.isEqualNode(present[place])) present[place].replaceWith(node);
  });
  for (const node of present.slice(nodes.length)) node.remove();
}

// One lasting element per key, in the order of `items`, for lists that hold links or animate.
export function setList(parent, items, keyOf, create, update) {
  const present = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  const keys = new Set(items.map(keyOf));
  for (const [key, child] of present) if (!keys.has(key)) child.remove();
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = present.get(keyOf(item)) ?? create(item);
    child.dataset.key = keyOf(item);
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    update(child, item);
  }
}
