/** One run's world in a scene, with what the scene lights and points at. */

/** @import { Source } from "../types.js" */
/** @import { Point } from "../world/camera.js" */
/** @import { Scene } from "../world/scene.js" */
/** @import { LessonScene, Marker } from "./types.js" */
import { markers } from "../diagrams/markers.js";
import { shape } from "../diagrams/svg.js";
import { element, fill, onPick, showText } from "../dom.js";
import { figure } from "../format.js";
import { Player } from "../state/player.js";
import { Store, firstState } from "../state/store.js";
import { radiusOf } from "../world/agents.js";
import { spotOf } from "../world/camera.js";
import { labelsOf, paintWorld } from "../world/painting.js";
import { agentAt } from "../world/picking.js";
import { plus } from "../world/placement.js";
import { Sprites } from "../world/sprites.js";
import { tilesOf } from "../world/tokens.js";

export class SceneWorld {
  #name = element("h4");
  #canvas = element("canvas", { role: "img" });
  #pointers = shape("svg", { "aria-hidden": "true" });
  #problem = element("p", { class: "note", hidden: "" });
  #sheet = element("div", { class: "sheet" }, this.#canvas, this.#pointers, this.#problem);
  element = element("div", { class: "pane" }, this.#name, this.#sheet);
  #sprites = new Sprites(() => this.#paint());
  /** @type {Scene | null} */
  #painted = null;
  /** @type {Marker[]} */
  #notes = [];

  /** @param {Source} source @param {(agent: string) => void} tapped */
  constructor(source, tapped) {
    this.player = new Player(source, new Store(firstState()));
    new ResizeObserver(() => this.#paint()).observe(this.#canvas);
    onPick(this.#canvas, (pixel) => this.#painted && agentAt(this.#painted, pixel), tapped);
  }

  /** Load a moment. The function that it gives then shows it, so that two worlds change at once.
   * @param {LessonScene} scene @param {number} side @param {number} step
   * @param {number} toGo How much of that step is still to come. */
  async prepare(scene, side, step, toGo) {
    const { steps, pages, store } = this.player;
    const index = steps.indexOf(step);
    const position = Math.max(steps.at(index) === step ? index - toGo : index, 0);
    await pages.load(position);
    if (scene.overlays.includes("trails")) {
      await pages.load(Math.max(index - this.player.run.rules.trail_frames, 0));
    }
    return (/** @type {string} */ theme, /** @type {boolean} */ noted) => {
      const other = steps.at(index) === step ? "" : `, at step ${figure(steps.at(index))}`;
      showText(this.#name, scene.sides[side].name + other);
      this.#notes = scene.markers.filter(
        (each) => noted && each.chart === null && each.side === side,
      );
      const { selection, lit_agents, lit_groups } = scene;
      const staging = { selection, agents: lit_agents, groups: lit_groups };
      store.update({ ...looksOf(scene), moment: pages.moment(position), theme, staging });
      this.#paint();
    };
  }

  #paint() {
    const { moment } = this.player.store.state;
    if (!moment || !this.#canvas.clientWidth) return;
    const scene = (this.#painted = paintWorld(this.#canvas, this.player, moment, this.#sprites));
    this.#canvas.setAttribute("aria-label", `The world at step ${moment.frame.step}`);
    showText(this.#problem, moment.frame.problem);
    const notes = this.#notes.flatMap((note) => {
      const target = targetOf(scene, note);
      return target ? [{ number: note.number, ...target }] : [];
    });
    const room = { left: 0, top: 0, ...scene.view.box };
    fill(this.#pointers, ...markers(notes, room, notes.length ? busyIn(scene, this.player) : []));
  }
}

/** The part of a player's state that a scene sets. @param {LessonScene} scene */
export function looksOf({ camera, overlays, color_by, size_by, selection }) {
  return { camera, overlays, colorBy: color_by, sizeBy: size_by, agent: selection[0] ?? null };
}

/** The pixels of its agents and of their labels. @param {Scene} scene @param {Player} player */
function busyIn(scene, player) {
  const agents = new Map([...scene.tokens].map(([id, token]) => [id, scene.view.pixel(token)]));
  const labels = labelsOf(scene, player).labels.flatMap(({ id, offset }) => {
    const at = agents.get(id);
    return at ? [plus(at, offset)] : [];
  });
  return [...agents.values(), ...labels];
}

/** @param {Scene} scene @param {Marker} note @returns {{at: Point, gap: number} | null} */
function targetOf(scene, { agent, place }) {
  const { frame } = scene.moment;
  if (agent === null) {
    const spot = place && spotOf(scene.world, place[0], place[1]);
    return spot && { at: scene.view.pixel(spot), gap: 0 };
  }
  const row = frame.agents.id.indexOf(agent);
  const token = scene.tokens.get(agent) ?? tilesOf(scene, frame, [row])[0]?.[1];
  return token ? { at: scene.view.pixel(token), gap: radiusOf(scene, agent, token) + 2 } : null;
}
