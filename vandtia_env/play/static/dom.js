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

export const classes = (...names) => names.filter(Boolean).join(" ");

export const option = (value, text, chosen) =>
  make("option", { value, selected: String(value) === String(chosen) }, String(text));

/** A sentence in parts, with its hearts and diamonds in red. */
export const coloured = (text) =>
  text
    .split(/(\w*[♥♦])/)
    .map((part, index) => (index % 2 ? make("span", { className: "red" }, part) : part));
