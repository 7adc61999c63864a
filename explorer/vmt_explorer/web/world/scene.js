/** The state that all of the world's painting functions share, and basic drawing operations. */

/** A world's layout, with the canvas and the sprites to paint it with. `dots` collects what was
 * painted as a dot in place of its sprite: the sprite's name for an agent, and the colour for a good.
 * @typedef {import("./tokens.js").WorldLayout & {ctx: CanvasRenderingContext2D,
 *   sprites: import("./sprites.js").SpriteCache, dots: Set<string>}} WorldScene */

/** Create a cache of each canvas's latest result, which is recomputed when its key changes. */
export function createCanvasCache() {
  const entries = new WeakMap();
  /** @template Result
   * @param {WorldScene} scene @param {unknown[]} key @param {() => Result} compute
   * @returns {Result} */
  return ({ ctx }, key, compute) => {
    const old = entries.get(ctx);
    if (!key.every((part, n) => part === old?.key[n])) entries.set(ctx, { key, result: compute() });
    return entries.get(ctx).result;
  };
}

/** Set the colour of the next fills and strokes. @param {WorldScene} scene @param {string} color */
export function setPen({ ctx }, color, opacity = 1, width = 1) {
  ctx.fillStyle = ctx.strokeStyle = color;
  ctx.globalAlpha = opacity;
  ctx.lineWidth = width;
}

/** @param {WorldScene} scene @param {HTMLCanvasElement | null} sprite @param {Point} at */
export function drawSprite({ ctx }, sprite, { x, y }, opacity = 1, scale = 1) {
  if (!sprite) return;
  const side = (sprite.width / devicePixelRatio) * scale;
  ctx.globalAlpha = opacity;
  ctx.drawImage(sprite, x - side / 2, y - side / 2, side, side);
}

/** @param {WorldScene} scene @param {Point} at @param {number} side @param {string} color */
export function drawDot({ ctx }, { x, y }, side, color, opacity = 1) {
  ctx.fillStyle = color;
  ctx.globalAlpha = opacity;
  ctx.fillRect(x - side / 2, y - side / 2, side, side);
}

/** Stroke a polyline with the current pen. @param {WorldScene} scene @param {Point[]} pixels */
export function drawLine({ ctx }, pixels) {
  ctx.beginPath();
  for (const { x, y } of pixels) ctx.lineTo(x, y);
  ctx.stroke();
}

/** Stroke a polyline with an arrowhead at its end.
 * @param {WorldScene} scene @param {Point[]} pixels */
export function drawArrow(scene, pixels) {
  const [before, tip] = pixels.slice(-2);
  const angle = Math.atan2(before.y - tip.y, before.x - tip.x);
  const length = scene.ctx.lineWidth * 2 + 3;
  const barbs = [angle + 0.45, angle - 0.45].map((direction) => ({
    x: tip.x + Math.cos(direction) * length,
    y: tip.y + Math.sin(direction) * length,
  }));
  drawLine(scene, [...pixels, ...barbs, tip]);
}

/** Return a path of circles of one radius. @param {Point[]} centers @param {number} radius */
export function circles(centers, radius) {
  const path = new Path2D();
  for (const { x, y } of centers) {
    path.moveTo(x + radius, y);
    path.arc(x, y, radius, 0, 2 * Math.PI);
  }
  return path;
}
