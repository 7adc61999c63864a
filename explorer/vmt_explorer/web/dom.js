/** Functions that create DOM elements. Strings always become text nodes, never markup. */

/** @typedef {Node | string | null | false | undefined} Child */

/** @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {Child[]} children */
export function element(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  setChildren(node, ...children);
  return node;
}

/** Replace an element's children, skipping empty values.
 * @param {Element} parent @param {Child[]} children */
export function setChildren(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Set an element's text, and hide the element if the text is empty.
 * @param {HTMLElement} target @param {string | null | undefined} text */
export function showText(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

/** @param {Record<string, string>} attributes @param {() => void} onClick
 * @param {Child[]} children */
export function button(attributes, onClick, ...children) {
  const node = element("button", { type: "button", ...attributes }, ...children);
  node.addEventListener("click", () => onClick());
  return node;
}

/** Call `handler` when Enter is pressed in a form's field, or the form is submitted.
 * @param {HTMLElement} form @param {() => void} handler */
export function onSubmit(form, handler) {
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    handler();
  };
  form.addEventListener("submit", submit);
  // A sandboxed frame, such as a notebook's, never fires submit.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    if (!(event.target instanceof HTMLInputElement)) return;
    event.stopPropagation();
    submit(event);
  });
}

/** Call `onFound` when a click hits something, and show a hand cursor wherever a click would.
 * @template Found
 * @param {HTMLElement} target @param {(pixel: Point) => Found | null} hitTest
 * @param {(found: Found) => void} onFound */
export function onHitClick(target, hitTest, onFound) {
  target.addEventListener("click", ({ offsetX: x, offsetY: y }) => {
    const found = hitTest({ x, y });
    if (found) onFound(found);
  });
  target.addEventListener("mousemove", ({ offsetX: x, offsetY: y }) => {
    target.style.cursor = hitTest({ x, y }) ? "pointer" : "";
  });
}

/** Create a paragraph of small, muted text that qualifies a picture or a list.
 * @param {Child} text */
export function noticeParagraph(text) {
  return element("p", { class: "notice" }, text);
}

/** Create a section heading with a value at its right.
 * @param {string} title @param {Child[]} value */
export function heading(title, ...value) {
  return element("h3", {}, element("span", {}, title), element("b", {}, ...value));
}

/** Create a section under a heading, or return null if it would be empty.
 * @param {string} title @param {Child[]} children */
export function section(title, ...children) {
  return children.some(Boolean) ? element("section", {}, heading(title), ...children) : null;
}

/** @param {string} svg */
export function svgDataUrl(svg) {
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/** @param {string} svg */
export function spriteImage(svg) {
  return element("img", { class: "sprite", alt: "", src: svgDataUrl(svg) });
}

/** Create a horizontal bar, filled to `fraction` of its width and then faintly by `faintFraction`.
 * @param {string} color @param {number} fraction */
export function stackedBar(color, fraction, faintFraction = 0) {
  const parts = [fraction, faintFraction].map((each) => {
    const part = element("i");
    Object.assign(part.style, { background: color, width: `${Math.max(each || 0, 0) * 100}%` });
    return part;
  });
  return element("span", { class: "bar" }, ...parts);
}
