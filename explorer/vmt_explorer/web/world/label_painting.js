/** Paints the labels that `labels.js` laid out, wherever their agents are now. */

/** @import { Label } from "./labels.js" */
import { themeColor } from "../canvas.js";
import { distance, pointBetween } from "./camera.js";
import { LABEL_FONT } from "./labels.js";
import { addPoints } from "./placement.js";
import { drawDot, drawLine, drawSprite, setPen } from "./scene.js";

/** Paint the labels. Leader lines are painted first, so that no line crosses a label.
 * @param {WorldScene} scene @param {Label[]} labels */
export function paintLabels(scene, labels) {
  const { view, tokens } = scene;
  const shown = labels.flatMap((label) => {
    const token = tokens.get(label.id);
    // An agent that is gliding into view, or around a torus, gets its labels on arrival.
    if (!token || token.isWrapping) return [];
    const agent = view.pixel(token);
    const at = addPoints(agent, label.offset);
    const corners = [addPoints(at, label.half), { x: at.x - label.half.x, y: at.y - label.half.y }];
    return corners.every((corner) => view.isInView(corner, 0)) ? [{ label, agent, at }] : [];
  });
  for (const { label, agent, at } of shown.filter(({ label }) => label.leader)) {
    const { point, good, fill } = label;
    const rim = pointBetween(agent, at, (label.agent.half.x - 1) / distance(agent, at));
    const tip = point ? addPoints(agent, point) : rim;
    const color = good?.color ?? themeColor(fill === "raised" ? "muted" : fill);
    setPen(scene, color, 1, 1.2);
    drawLine(scene, [at, tip]);
    drawDot(scene, tip, 3, color);
  }
  for (const { label, at } of shown) paintBadge(scene, label, at);
}

/** @param {WorldScene} scene @param {Label} label @param {Point} at */
function paintBadge(scene, { text, color, fill, good, half }, { x, y }) {
  const { ctx } = scene;
  ctx.beginPath();
  ctx.roundRect(x - half.x, y - half.y, 2 * half.x, 2 * half.y, half.y);
  setPen(scene, themeColor(fill));
  ctx.fill();
  if (good) {
    setPen(scene, good.color);
    ctx.stroke();
    drawSprite(scene, scene.sprites.sprite(good, 13), { x: text ? x + half.x - 10.5 : x, y });
  }
  Object.assign(ctx, { font: LABEL_FONT, fillStyle: themeColor(color), textAlign: "center" });
  ctx.fillText(text, good ? x - 7 : x, y + 4.2);
}
