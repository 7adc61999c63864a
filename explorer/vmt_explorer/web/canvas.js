/** What all drawings share: sharp pixels, the theme's colours and the page's font. */

/** Clear a canvas and size it to its box. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas */
export function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const across = Math.round(width * devicePixelRatio);
  const down = Math.round(height * devicePixelRatio);
  if (canvas.width !== across || canvas.height !== down) {
    Object.assign(canvas, { width: across, height: down });
  }
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  pen.lineCap = pen.lineJoin = "round";
  return { pen, width, height };
}

/** @param {string} name One of the theme's colours, such as "accent". */
export function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/** @param {number} pixels */
export function font(pixels, weight = 600) {
  return `${weight} ${pixels}px "Fira Sans", system-ui, sans-serif`;
}

/** @param {number} value @param {number} low @param {number} high */
export function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}
