/** Building the page. Strings only ever become text nodes, never markup. */

/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  fill(made, ...children);
  return made;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => child || []));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Show text in an element, or hide it if there is none.
 * @param {HTMLElement} target @param {string | null | undefined} text */
export function showText(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

/** @param {Record<string, string>} attributes @param {() => void} press @param {Child[]} children */
export function button(attributes, press, ...children) {
  const made = element("button", { type: "button", ...attributes }, ...children);
  made.addEventListener("click", () => press());
  return made;
}

/** @param {HTMLElement} form @param {() => void} submit */
export function onSubmit(form, submit) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    submit();
  });
}

/** Act on what is found at a click, and show a hand where there is something to find.
 * @template Found
 * @param {HTMLElement} target
 * @param {(pixel: {x: number, y: number}) => Found | null} find
 * @param {(found: Found) => void} act
 */
export function onPick(target, find, act) {
  target.addEventListener("click", ({ offsetX: x, offsetY: y }) => {
    const found = find({ x, y });
    if (found) act(found);
  });
  target.addEventListener("mousemove", ({ offsetX: x, offsetY: y }) => {
    target.style.cursor = find({ x, y }) ? "pointer" : "";
  });
}

/** A section's title, with a figure at its right.
 * @param {string} title @param {Child[]} figure */
export function heading(title, ...figure) {
  return element("h3", {}, element("span", {}, title), element("b", {}, ...figure));
}

/** @param {string} svg */
export function svgAddress(svg) {
  return `data:image/svg+xml,${encodeURIComponent(svg)}`;
}

/** @param {string} svg */
export function picture(svg) {
  return element("img", { class: "sprite", alt: "", src: svgAddress(svg) });
}

/** A bar made of parts laid end to end.
 * @param {{share: number, colour: string, faint?: boolean}[]} parts */
export function bar(parts) {
  const pieces = parts.map(({ share, colour, faint }) => {
    const piece = element("i", faint ? { class: "faint" } : {});
    piece.style.width = `${Math.max(share || 0, 0) * 100}%`;
    piece.style.background = colour;
    return piece;
  });
  return element("span", { class: "bar" }, ...pieces);
}
