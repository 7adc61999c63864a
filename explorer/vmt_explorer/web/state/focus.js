/** Where the focus goes when its element does, and after a click. */

/** A keyboard never loses its place, and a mouse leaves the keys to the player. */
export function keepFocus() {
  /** @type {{element: HTMLElement, panel: HTMLElement | null} | null} */
  let latest = null;
  addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) {
      latest = { element: target, panel: target.closest(".scrolls") };
    }
  });
  // An element that is being removed loses the focus too, and only afterwards shows why.
  addEventListener("focusout", ({ target }) =>
    queueMicrotask(() => {
      const left = latest?.element === target && document.activeElement !== target;
      if (left && latest && isShown(latest.element)) latest = null;
    }),
  );
  new MutationObserver(() => {
    if (!latest?.panel || isShown(latest.element)) return;
    const { element, panel } = latest;
    const links = [...panel.querySelectorAll("a")].filter(isShown);
    const successor = links.find((link) => link.textContent === element.textContent);
    (successor ?? panel).focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
  addEventListener("click", letGoAfterClick, { capture: true });
}

/** @param {Element} element */
function isShown(element) {
  return element.getClientRects().length > 0;
}

/** So that Space plays, and does not press the same button again.
 * @param {MouseEvent} event */
function letGoAfterClick({ detail }) {
  const focused = document.activeElement;
  const keepsIt = focused?.closest("input, textarea, select, dialog, .results");
  if (detail && !keepsIt && focused instanceof HTMLElement) focused.blur();
}
