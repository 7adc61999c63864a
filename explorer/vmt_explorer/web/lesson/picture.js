/** What a scene shows: a card, an image, or worlds and a diagram at some step of its range. */

/** @import { Source } from "../types.js" */
/** @import { LessonScene } from "./types.js" */
import { remembering } from "../data/requests.js";
import { unzipped } from "../data/unpacking.js";
import { DrawingView } from "../diagrams/drawing.js";
import { openReel, stepOf } from "../diagrams/reels.js";
import { element, fill, picture, showText } from "../dom.js";
import { refill } from "../panels/presses.js";
import { legendOf } from "../world/legend.js";
import { prose } from "./prose.js";
import { SceneWorld } from "./world.js";

const MOST_EMBLEMS = 4;

/**
 * `toGo` of the `step` is still to come. Notes show `atRest`, and layers enter `since` a time.
 * @typedef {{step: number, toGo: number, atRest: boolean, since: number, theme: string}} Instant
 */

export class Picture {
  element = element("div", { id: "picture" });
  #worlds = element("div", { class: "panes" });
  #legend = element("ul", { class: "key", "aria-label": "Legend" });
  #lack = element("p", { class: "remark loss" });
  #why = element("p", { class: "why" });
  #reels = remembering(3, (/** @type {number} */ rank) => openReel(`scene-${rank}`));
  /** @type {Map<string, SceneWorld>} */
  #kept = new Map();
  /** @type {{scene?: LessonScene, drawn?: unknown[]}} */
  #shown = {};
  #sources;
  #tapped;
  #drawing;

  /** @param {Source[]} sources @param {(side: number, agent: string) => void} tapped */
  constructor(sources, tapped) {
    this.#sources = sources;
    this.#tapped = tapped;
    this.#drawing = new DrawingView(({ agent }, pane) => {
      if (agent !== null) tapped(this.#shown.scene?.panes[pane] ?? 0, agent);
    });
  }

  /** Load all that an instant needs. The function that it gives then shows it.
   * @param {LessonScene} scene @param {number} rank @param {Instant} instant */
  async prepare(scene, rank, instant) {
    if (scene.is_slide) {
      const slide = await (scene.image === null ? this.#card(scene) : imageOf(scene.image));
      return () => this.#arrange(scene, slide);
    }
    const { step, toGo, theme, atRest } = instant;
    const worlds = scene.shows_world ? scene.sides.map(({ run }, n) => this.#world(run, n)) : [];
    const shows = await Promise.all(worlds.map((each, n) => each.prepare(scene, n, step, toGo)));
    const showDiagram = scene.diagram && (await this.#diagram(scene, rank, instant));
    return () => {
      if (scene !== this.#shown.scene) fill(this.#worlds, ...worlds.map((each) => each.element));
      this.#arrange(
        scene,
        worlds.length > 0 && element("div", { class: "worlds" }),
        scene.diagram && element("div", { class: "diagram" }),
      );
      for (const show of shows) show(theme, atRest);
      if (worlds.length) refill(this.#legend, ...legendOf(worlds[0].player));
      if (showDiagram) showDiagram();
    };
  }

  /** @param {LessonScene} scene @param {import("../dom.js").Child[]} parts */
  #arrange(scene, ...parts) {
    if (scene === this.#shown.scene) return;
    this.#shown = { scene };
    fill(this.element, ...parts);
    this.element.querySelector(".worlds")?.append(this.#worlds, this.#legend);
    this.element.querySelector(".diagram")?.append(this.#why, this.#drawing.element, this.#lack);
  }

  /** @param {LessonScene} scene @param {number} rank @param {Instant} instant */
  async #diagram(scene, rank, { step, theme, atRest, since }) {
    const [source, [agent]] = [this.#sources[scene.sides[0].run], scene.selection];
    const drawing = (await this.#reels(rank))(step);
    const account = scene.explains && agent ? await source.account(step, agent) : null;
    return () => {
      showText(this.#lack, drawing.step === step ? null : stepOf(drawing, step));
      showText(this.#why, [account?.what, account?.why].filter(Boolean).join(" "));
      const drawn = [drawing, theme, atRest];
      if (this.#shown.drawn?.every((part, n) => part === drawn[n])) return;
      this.#shown.drawn = drawn;
      const pointers = atRest ? scene.markers : [];
      const { entering } = scene;
      this.#drawing.show(drawing, { theme, looks: source.run.looks, pointers, entering, since });
    };
  }

  /** @param {number} run @param {number} side */
  #world(run, side) {
    const key = `${run} ${side}`;
    const world =
      this.#kept.get(key) ?? new SceneWorld(this.#sources[run], (id) => this.#tapped(side, id));
    this.#kept.set(key, world);
    return world;
  }

  /** @param {LessonScene} scene */
  async #card({ title, subtitle, sides, first_step }) {
    const { pages, steps } = this.#world(sides[0].run, 0).player;
    await pages.load(steps.indexOf(first_step));
    const { sorts = [], goods = [] } = pages.moment(steps.indexOf(first_step))?.page ?? {};
    const looks = [...sorts.slice(0, MOST_EMBLEMS), ...goods.slice(0, MOST_EMBLEMS)];
    return element(
      "div",
      { class: "card" },
      element("p", {}, ...looks.map(({ svg }) => picture(svg))),
      element("h2", {}, ...prose(title)),
      element("p", { class: "muted" }, ...prose(subtitle)),
    );
  }
}

/** @param {number} rank */
async function imageOf(rank) {
  const src = await unzipped(`image-${rank}`).text();
  return element("img", { class: "slide", src, alt: "A picture that the lesson shows" });
}
