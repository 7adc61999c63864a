/** Canvas utilities: high-DPI sizing, the theme's colours and the page's font. */

/** Clear a canvas, resize it to fit its element, and return a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas */
export function prepareCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const pixelWidth = Math.round(width * devicePixelRatio);
  const pixelHeight = Math.round(height * devicePixelRatio);
  if (canvas.width !== pixelWidth || canvas.height !== pixelHeight) {
    Object.assign(canvas, { width: pixelWidth, height: pixelHeight });
  }
  const ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  ctx.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  ctx.clearRect(0, 0, width, height);
  ctx.lineCap = ctx.lineJoin = "round";
  return { ctx, width, height };
}

/** Return the CSS value of a theme colour, such as "accent", or a "#rrggbb" as it is.
 * @param {string} name */
export function themeColor(name) {
  if (name.startsWith("#")) return name;
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {number} sizePixels */
export function cssFont(sizePixels, weight = 600) {
  return `${weight} ${sizePixels}px "Fira Sans", system-ui, sans-serif`;
}
