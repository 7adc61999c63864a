/** The lesson's own screen: one scene at a time, and the buttons that turn them. */

/** @import { Source } from "../types.js" */
/** @import { Lesson, LessonScene, Stop } from "./types.js" */
import { Steps } from "../data/steps.js";
import { button, element, fill, showText } from "../dom.js";
import { figure } from "../format.js";
import { Store, firstState } from "../state/store.js";
import { switchTheme } from "../state/theme.js";
import { Picture } from "./picture.js";
import { prose } from "./prose.js";
import { looksOf } from "./world.js";

const LONGEST_TICK_SECONDS = 0.25;
const nextFrame = () => new Promise(requestAnimationFrame);

export class Presenter {
  /** The rank of the scene on show. */
  rank = 0;
  /** Of this, only the theme is used. */
  store = new Store(firstState());
  /** How far the scene has played, from 0 to 1. */
  #share = 1;
  #playing = false;
  #since = -Infinity;
  /** Counts showings, so that one that was overtaken while it loaded gives way. */
  #turn = 0;
  /** @type {LessonScene | null} */
  #worded = null;
  #notes = element("ol", { id: "notes" });
  #words = element("div", { id: "words", "aria-live": "polite" });
  #when = element("span", { id: "when", class: "muted" });
  #count = element("span", { id: "count", class: "muted" });
  #play = button({ id: "replay", title: "Play or pause (P)" }, () => this.playOrPause());
  #back = button({ class: "text", title: "Back (←)" }, () => this.go(this.rank - 1), "Back");
  #next = button({ id: "next", class: "text primary", title: "Next (→)" }, () => this.advance());

  /** @param {Lesson} lesson @param {Source[]} sources @param {(stop: Stop) => void} explore */
  constructor(lesson, sources, explore) {
    this.lesson = lesson;
    this.steps = sources.map(({ run }) => new Steps(run));
    this.explore = (side = 0, /** @type {string | null} */ agent = null) =>
      explore(this.#stop(side, agent));
    this.picture = new Picture(sources, this.explore);
    this.element = this.#build();
    this.store.watch(
      ({ theme }) => [theme],
      ({ theme }) => {
        document.documentElement.dataset.theme = theme;
        if (this.#worded) this.#show();
      },
    );
  }

  get scene() {
    return this.lesson.scenes[this.rank];
  }

  /** On to the next scene, which plays. */
  advance() {
    this.go(this.rank + 1, !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  /** Unless it is to be `played`, a scene is shown as it ends. @param {number} rank */
  go(rank, played = false) {
    if (!this.lesson.scenes[rank]) return;
    this.rank = rank;
    this.#playing = played && this.#moves;
    this.#share = this.#playing ? 0 : 1;
    this.#since = played ? performance.now() : -Infinity;
    this.resume();
  }

  /** Show the scene as it was left. */
  resume() {
    history.replaceState(null, "", `#scene=${this.scene.number}`);
    this.#show();
  }

  playOrPause() {
    if (!this.#moves) return;
    this.#playing = !this.#playing;
    if (this.#playing && this.#share === 1) this.#share = 0;
    this.#show();
  }

  get #moves() {
    const { first_step, last_step, is_slide } = this.scene;
    return first_step !== last_step && !is_slide;
  }

  get #instant() {
    const { first_step, last_step, sides } = this.scene;
    const steps = this.steps[sides[0].run];
    const [first, last] = [steps.indexOf(first_step), steps.indexOf(last_step)];
    const position = first + (last - first) * this.#share;
    const index = Math.ceil(position);
    const toGo = this.#playing ? index - position : 0;
    const { theme } = this.store.state;
    return { step: steps.at(index), toGo, atRest: this.#share === 1, since: this.#since, theme };
  }

  async #show() {
    const turn = ++this.#turn;
    for (let then = performance.now(); ;) {
      const instant = this.#instant;
      const show = await this.picture.prepare(this.scene, this.rank, instant);
      if (turn !== this.#turn) return;
      this.#showWords(instant);
      show();
      if (!this.#playing) return;
      const now = await nextFrame();
      if (turn !== this.#turn) return;
      const seconds = Math.min(Math.max(now - then, 0) / 1000, LONGEST_TICK_SECONDS);
      this.#share = Math.min(this.#share + seconds / this.scene.seconds, 1);
      [then, this.#playing] = [now, this.#share < 1];
    }
  }

  /** @param {{step: number, atRest: boolean}} instant */
  #showWords({ step, atRest }) {
    const { scene, rank, lesson } = this;
    // A world bears its run's name, and so does each of two panes.
    const isNamed = scene.shows_world && scene.sides.length === 1;
    const run = scene.panes.length === 1 && !isNamed && scene.sides[0].name;
    showText(
      this.#when,
      scene.is_slide ? null : `${run ? `${run}, step` : "Step"} ${figure(step)}`,
    );
    this.#notes.style.visibility = atRest ? "" : "hidden";
    this.#play.hidden = !this.#moves;
    this.#play.dataset.icon = this.#playing ? "pause" : atRest ? "loop" : "play";
    this.#play.ariaLabel = this.#playing ? "Pause" : atRest ? "Play again" : "Play";
    if (scene === this.#worded) return;
    this.#worded = scene;
    fill(
      this.#notes,
      ...scene.markers.map(({ text }) => element("li", {}, element("p", {}, ...prose(text)))),
    );
    fill(this.#words, this.#notes, ...wordsOf(scene));
    const following = lesson.scenes[rank + 1];
    this.#count.textContent = `${scene.number} / ${lesson.scenes.at(-1)?.number}`;
    this.#next.textContent = following?.number === scene.number ? "Show answer" : "Next";
    this.#next.ariaDisabled = `${!following}`;
    this.#back.ariaDisabled = `${rank === 0}`;
  }

  /** @param {number} side @param {string | null} agent @returns {Stop} */
  #stop(side, agent) {
    const { scene } = this;
    const { step, theme } = this.#instant;
    [this.#playing, this.#since] = [false, -Infinity];
    this.#turn++;
    const view = scene.shows_world || !scene.diagram || agent ? "world" : "diagrams";
    const state = {
      ...looksOf(scene),
      view,
      theme,
      diagram: scene.diagram,
      ...(agent && { agent }),
    };
    return { run: scene.sides[side].run, step, state };
  }

  #build() {
    const about = { "data-icon": "theme", "aria-label": "Light or dark theme" };
    const theme = button({ ...about, title: "Light or dark (T)" }, () => switchTheme(this.store));
    const explore = button(
      { class: "text", title: "Explore (E)" },
      () => this.explore(),
      "Explore",
    );
    const stage = { id: "scene-stage", class: "scrolls", tabindex: "0", "aria-label": "Picture" };
    return element(
      "div",
      { id: "lesson" },
      element("div", { class: "top" }, element("h1", {}, this.lesson.title), this.#when, theme),
      element("section", stage, this.picture.element),
      this.#words,
      element(
        "nav",
        { "aria-label": "Scenes" },
        this.#back,
        explore,
        this.#count,
        this.#play,
        this.#next,
      ),
    );
  }
}

/** @param {LessonScene} scene */
function wordsOf({ equation, caption, asks, lacks }) {
  return [
    lacks && element("p", { class: "remark" }, lacks),
    equation.length > 0 && element("p", { id: "equation" }, ...prose(equation)),
    caption.length > 0 &&
      element("p", { id: "caption", class: asks ? "asks" : "" }, ...prose(caption)),
  ];
}
