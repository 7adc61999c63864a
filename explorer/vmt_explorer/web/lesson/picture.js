/** A lesson scene's picture: a title card, an image, or worlds and a diagram at one step. */

/** @import { LessonScene } from "./types.js" */
import { cached } from "../data/requests.js";
import { DrawingView } from "../diagrams/drawing.js";
import { describeStep, loadSequence } from "../diagrams/prerendered.js";
import { element, setChildren, showText, spriteImage } from "../dom.js";
import { updateChildren } from "../panels/updates.js";
import { legendItems } from "../world/legend.js";
import { renderText } from "./text.js";
import { SceneWorld } from "./world.js";

const MAX_TITLE_SPRITES = 4;
const IMAGE_TEXT = "A picture that the lesson shows";

/** A point in a scene's playback. `remaining` is the fraction of `step` still to play. Callouts
 * appear once the scene `isFinished`, and layers fade in from the time `since`.
 * @typedef {{step: number, remaining: number, isFinished: boolean, since: number,
 *   theme: string}} Instant */

export class ScenePicture {
  element = element("div", { id: "picture" });
  #legend = element("ul", { class: "legend", "aria-label": "Legend" });
  #stepNotice = element("p", { class: "notice warning" });
  #explanation = element("p", { class: "why" });
  #sequences = cached(3, (/** @type {number} */ index) => loadSequence(`scene-${index}`));
  /** @type {Map<string, SceneWorld>} */
  #worldCache = new Map();
  /** @type {{scene?: LessonScene, drawn?: unknown[]}} */
  #shown = {};
  #sources;
  #images;
  #onAgentTap;
  #drawing;

  /** @param {DataSource[]} sources @param {string[]} images The URL of each of the lesson's images.
   * @param {(side: number, agent: string) => void} onAgentTap */
  constructor(sources, images, onAgentTap) {
    this.#sources = sources;
    this.#images = images;
    this.#onAgentTap = onAgentTap;
    this.#drawing = new DrawingView(({ agent }, pane) => {
      if (agent !== null) onAgentTap(this.#shown.scene?.panes[pane] ?? 0, agent);
    });
  }

  /** Load the data for one instant of a scene, and return a function that displays it.
   * @param {LessonScene} scene @param {number} index @param {Instant} instant */
  async prepare(scene, index, instant) {
    if (scene.is_slide) {
      const slide = await (scene.image === null
        ? this.#buildTitleCard(scene)
        : element("img", { class: "slide", src: this.#images[scene.image], alt: IMAGE_TEXT }));
      return () => this.#setScene(scene, slide);
    }
    const { step, remaining, theme, isFinished } = instant;
    const worlds = scene.shows_world ? scene.sides.map(({ run }, n) => this.#worldFor(run, n)) : [];
    const showWorlds = await Promise.all(
      worlds.map((each, n) => each.prepare(scene, n, step, remaining)),
    );
    const showDiagram = scene.diagram && (await this.#prepareDiagram(scene, index, instant));
    return () => {
      if (scene !== this.#shown.scene) {
        const panes = element("div", { class: "panes" }, ...worlds.map((each) => each.element));
        const diagramParts = [this.#explanation, this.#drawing.element, this.#stepNotice];
        this.#setScene(
          scene,
          worlds.length > 0 && element("div", { class: "worlds" }, panes, this.#legend),
          scene.diagram && element("div", { class: "diagram" }, ...diagramParts),
        );
      }
      for (const show of showWorlds) show(theme, isFinished);
      this.#showLegend();
      if (showDiagram) showDiagram();
    };
  }

  #showLegend() {
    const { scene } = this.#shown;
    if (!scene?.shows_world) return;
    updateChildren(this.#legend, ...legendItems(this.#worldFor(scene.sides[0].run, 0).player));
  }

  /** @param {LessonScene} scene @param {import("../dom.js").Child[]} parts */
  #setScene(scene, ...parts) {
    if (scene === this.#shown.scene) return;
    this.#shown = { scene };
    setChildren(this.element, ...parts);
  }

  /** @param {LessonScene} scene @param {number} index @param {Instant} instant */
  async #prepareDiagram(scene, index, { step, theme, isFinished, since }) {
    const [source, { agent }] = [this.#sources[scene.sides[0].run], scene.state];
    const drawing = (await this.#sequences(index))(step);
    const hasAccount = scene.diagram === "inspector" && agent;
    const account = hasAccount ? await source.account(step, agent) : null;
    return () => {
      showText(this.#stepNotice, drawing.step === step ? null : describeStep(drawing, step));
      showText(this.#explanation, [account?.what, account?.why].filter(Boolean).join(" "));
      const drawn = [drawing, theme, isFinished];
      if (this.#shown.drawn?.every((part, n) => part === drawn[n])) return;
      this.#shown.drawn = drawn;
      const callouts = isFinished ? scene.callouts : [];
      const { entering } = scene;
      this.#drawing.show(drawing, { theme, looks: source.run.looks, callouts, entering, since });
    };
  }

  /** @param {number} run @param {number} side */
  #worldFor(run, side) {
    const key = `${run} ${side}`;
    const known = this.#worldCache.get(key);
    if (known) return known;
    const world = new SceneWorld(this.#sources[run], (id) => this.#onAgentTap(side, id));
    this.#worldCache.set(key, world);
    world.player.store.watchFields(["dots"], () => this.#showLegend());
    return world;
  }

  /** @param {LessonScene} scene */
  async #buildTitleCard({ title, subtitle, sides, first_step }) {
    const { pages, steps } = this.#worldFor(sides[0].run, 0).player;
    await pages.load(steps.indexOf(first_step));
    const { sorts = [], goods = [] } = pages.moment(steps.indexOf(first_step))?.page ?? {};
    const looks = [...sorts.slice(0, MAX_TITLE_SPRITES), ...goods.slice(0, MAX_TITLE_SPRITES)];
    return element(
      "div",
      { class: "card" },
      element("p", {}, ...looks.map(({ svg }) => spriteImage(svg))),
      element("h2", {}, ...renderText(title)),
      element("p", { class: "muted" }, ...renderText(subtitle)),
    );
  }
}
