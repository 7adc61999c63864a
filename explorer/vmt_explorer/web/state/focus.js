/** Keyboard focus handling, for when the focused element disappears and after a mouse click. */

/** Move the focus to a replacement when its element disappears, and clear it after a click. */
export function manageFocus() {
  /** @type {{element: HTMLElement, panel: HTMLElement | null} | null} */
  let latest = null;
  addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) {
      latest = { element: target, panel: target.closest(".scrollable") };
    }
  });
  // Removing an element also fires focusout, so check afterwards whether it is still visible.
  addEventListener("focusout", ({ target }) =>
    queueMicrotask(() => {
      const left = latest?.element === target && document.activeElement !== target;
      if (left && latest && isVisible(latest.element)) latest = null;
    }),
  );
  new MutationObserver(() => {
    if (!latest?.panel || isVisible(latest.element)) return;
    const { element, panel } = latest;
    const links = [...panel.querySelectorAll("a")].filter(isVisible);
    const successor = links.find((link) => link.textContent === element.textContent);
    (successor ?? panel).focus({ preventScroll: true });
  }).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
  addEventListener("click", blurAfterClick, { capture: true });
  blurMenusChosenByPointer();
}

/** Blur a menu after a choice by mouse or finger, so that keys go to the player again. */
function blurMenusChosenByPointer() {
  let usesPointer = false;
  addEventListener("pointerdown", () => (usesPointer = true), { capture: true });
  addEventListener("keydown", () => (usesPointer = false), { capture: true });
  addEventListener("change", ({ target }) => {
    if (usesPointer && target instanceof HTMLSelectElement) target.blur();
  });
}

/** @param {Element} element */
function isVisible(element) {
  return element.getClientRects().length > 0;
}

/** Blur a clicked button, so that Space starts playback and does not press the button again.
 * @param {MouseEvent} event */
function blurAfterClick({ detail }) {
  const focused = document.activeElement;
  const keepsFocus = focused?.closest("input, textarea, select, dialog, .results");
  if (detail && !keepsFocus && focused instanceof HTMLElement) focused.blur();
}
