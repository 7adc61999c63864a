/** Copying the page's address. */

import { button, element } from "../dom.js";
import { isInNotebook } from "../state/url.js";
import { showMessage } from "./message.js";

/** Copy the address or, where the clipboard is barred, as in many frames, show it for copying.
 * @param {string} target What the address leads to, such as "this scene". */
export async function copyAddress(target) {
  if (isInNotebook()) return showMessage("A player in a notebook has no address to link to.");
  try {
    await navigator.clipboard.writeText(location.href);
    showMessage(`A link to ${target} is on the clipboard.`);
  } catch {
    showAddress(`Copy this link to ${target}`);
  }
}

/** @param {string} title */
function showAddress(title) {
  const field = element("input", { readonly: "", value: location.href, "aria-label": "Link" });
  const close = button({ class: "text" }, () => dialog.close(), "Close");
  const top = element("div", { class: "space-between" }, element("h2", {}, title), close);
  const dialog = element(
    "dialog",
    { id: "address", closedby: "any", "aria-label": title },
    top,
    field,
  );
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  field.focus();
  field.select();
}
