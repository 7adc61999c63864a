/** Draws one run's world in a lesson's scene, with the scene's highlights and callouts. */

/** @import { Callout, LessonScene } from "./types.js" */
import { layOutCallouts } from "../diagrams/callouts.js";
import { svgElement } from "../diagrams/svg.js";
import { element, onHitClick, setChildren, showText } from "../dom.js";
import { formatInteger } from "../format.js";
import { Player } from "../state/player.js";
import { Store, initialState } from "../state/store.js";
import { agentRadius } from "../world/agents.js";
import { worldPoint } from "../world/camera.js";
import { layOutLabels, paintWorld } from "../world/painting.js";
import { agentAt } from "../world/picking.js";
import { addPoints } from "../world/placement.js";
import { SpriteCache } from "../world/sprites.js";
import { tileTokens } from "../world/tokens.js";

export class SceneWorld {
  #runName = element("h4");
  #canvas = element("canvas", { role: "img" });
  #calloutLayer = svgElement("svg", { "aria-hidden": "true" });
  #problemNotice = element("p", { class: "alert", hidden: "" });
  #viewport = element(
    "div",
    { class: "viewport" },
    this.#canvas,
    this.#calloutLayer,
    this.#problemNotice,
  );
  element = element("div", { class: "pane" }, this.#runName, this.#viewport);
  #sprites = new SpriteCache(() => this.#paint());
  /** @type {WorldScene | null} */
  #paintedScene = null;
  /** @type {Callout[]} */
  #callouts = [];
  /** @type {LessonScene | null} */
  #scene = null;

  /** @param {DataSource} source @param {(agent: string) => void} onAgentTap */
  constructor(source, onAgentTap) {
    this.player = new Player(source, new Store(initialState()));
    new ResizeObserver(() => this.#paint()).observe(this.#canvas);
    onHitClick(
      this.#canvas,
      (pixel) => this.#paintedScene && agentAt(this.#paintedScene, pixel),
      onAgentTap,
    );
  }

  /** Load a step, and return a function that displays it, so that two worlds can change together.
   * @param {LessonScene} scene @param {number} side @param {number} step
   * @param {number} remaining The fraction of `step` that is still to play. */
  async prepare(scene, side, step, remaining) {
    const { steps, pages, store } = this.player;
    const index = steps.indexOf(step);
    const position = Math.max(steps.stepAt(index) === step ? index - remaining : index, 0);
    await pages.load(position);
    if (scene.state.overlays.includes("trails")) {
      await pages.load(Math.max(index - this.player.run.rules.trail_frames, 0));
    }
    return (/** @type {string} */ theme, /** @type {boolean} */ showsCallouts) => {
      const other =
        steps.stepAt(index) === step ? "" : `, at step ${formatInteger(steps.stepAt(index))}`;
      showText(this.#runName, scene.sides[side].name + other);
      this.#callouts = scene.callouts.filter(
        (each) => showsCallouts && each.chart === null && each.side === side,
      );
      // The camera is kept through a scene, because it remembers whom it has followed.
      if (scene !== this.#scene)
        store.update({ ...scene.state, camera: { ...scene.state.camera } });
      this.#scene = scene;
      const highlight = { ...scene.highlight, differing: scene.differing[step] };
      store.update({ moment: pages.moment(position), theme, highlight });
      this.#paint();
    };
  }

  #paint() {
    const { moment } = this.player.store.state;
    if (!moment || !this.#canvas.clientWidth) return;
    const scene = (this.#paintedScene = paintWorld(
      this.#canvas,
      this.player,
      moment,
      this.#sprites,
    ));
    this.#canvas.setAttribute("aria-label", `The world at step ${moment.frame.step}`);
    showText(this.#problemNotice, moment.frame.problem);
    const callouts = this.#callouts.flatMap((note) => {
      const target = calloutTarget(scene, note);
      return target ? [{ number: note.number, ...target }] : [];
    });
    const bounds = { left: 0, top: 0, ...scene.view.box };
    setChildren(
      this.#calloutLayer,
      ...layOutCallouts(callouts, bounds, callouts.length ? obstaclesIn(scene, this.player) : []),
    );
  }
}

/** Return the pixels of agents and their labels, which callouts should avoid.
 * @param {WorldScene} scene @param {Player} player */
function obstaclesIn(scene, player) {
  const agents = new Map([...scene.tokens].map(([id, token]) => [id, scene.view.pixel(token)]));
  const labels = layOutLabels(scene, player).labels.flatMap(({ id, offset }) => {
    const at = agents.get(id);
    return at ? [addPoints(at, offset)] : [];
  });
  return [...agents.values(), ...labels];
}

/** @param {WorldScene} scene @param {Callout} note @returns {{at: Point, gap: number} | null} */
function calloutTarget(scene, { agent, place }) {
  const { frame } = scene.moment;
  if (agent === null) {
    const spot = place && worldPoint(scene.world, place[0], place[1]);
    return spot && { at: scene.view.pixel(spot), gap: 0 };
  }
  const row = frame.agents.id.indexOf(agent);
  const token = scene.tokens.get(agent) ?? tileTokens(scene, frame, [row])[0]?.[1];
  return token ? { at: scene.view.pixel(token), gap: agentRadius(scene, agent, token) + 2 } : null;
}
