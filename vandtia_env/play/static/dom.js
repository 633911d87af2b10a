// Making elements. Text is only ever added as text, so a name can never become markup.

export const byId = (id) => document.getElementById(id);

/** `settings` holds properties of the element, attributes with a hyphen, and `--variables`. */
export function make(tag, settings = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(settings)) {
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

/**
 * Like `replaceChildren`, but an element that is still wanted stays. A button that was replaced
 * between a press and its release would lose the click.
 */
export function fill(parent, ...children) {
  const wanted = [...make("div", {}, ...children).childNodes];
  const present = [...parent.childNodes];
  for (const surplus of present.slice(wanted.length)) surplus.remove();
  wanted.forEach((node, index) => {
    const old = present[index];
    if (!old) parent.append(node);
    else if (identity(old) !== identity(node)) old.replaceWith(node);
    else if (old instanceof Element) update(old, node);
    else if (old.data !== node.data) old.data = node.data;
  });
}

const identity = (node) => `${node.nodeName} ${node.id} ${node.dataset?.move}`;

function update(element, model) {
  for (const name of element.getAttributeNames())
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  for (const { name, value } of model.attributes) {
    if (name === "style") element.style.cssText = value;
    else element.setAttribute(name, value);
  }
  element.onclick = model.onclick;
  fill(element, ...model.childNodes);
}

export const classes = (...names) => names.filter(Boolean).join(" ");

export const button = (text, onclick, settings = {}) =>
  make("button", { type: "button", onclick, ...settings }, text);

export const option = (value, text, chosen, settings = {}) =>
  make("option", { value, selected: String(value) === String(chosen), ...settings }, String(text));

/** A sentence in parts, with its hearts and diamonds in red. */
export const coloured = (text) =>
  text
    .split(/(\w*[♥♦])/)
    .map((part, index) => (index % 2 ? make("span", { className: "red" }, part) : part));
