/** The lesson's screen, which shows one scene at a time with Back and Next buttons. */

/** @import { RunStart } from "../panels/run_switcher.js" */
/** @import { Lesson, LessonScene } from "./types.js" */
import { StepIndex } from "../data/steps.js";
import { button, element, setChildren } from "../dom.js";
import { copyAddress } from "../panels/copying.js";
import { waitOver } from "../panels/waiting.js";
import { Store, initialState } from "../state/store.js";
import { switchTheme } from "../state/theme.js";
import { calloutElements, captionElements } from "./captions.js";
import { showMoment } from "./moment.js";
import { ScenePicture } from "./picture.js";
import { savePlace } from "./places.js";
import { SceneSound } from "./sound.js";
import { absorbTaps, ignoreSecondTap } from "./taps.js";

const MAX_TICK_SECONDS = 0.25;
const nextFrame = () => new Promise(requestAnimationFrame);

export class Presenter {
  /** The index of the current scene. */
  sceneIndex = 0;
  /** The view state, of which a lesson uses only the theme. */
  store = new Store(initialState());
  /** How far the scene has played, from 0 to 1. */
  #progress = 1;
  #playing = false;
  #startTime = -Infinity;
  /** Counts calls to `#show`, so that a call that is still loading can see that it is outdated. */
  #showCount = 0;
  /** @type {LessonScene | null} */
  #captionedScene = null;
  #showsQuestion = false;
  #calloutList = element("ol", { id: "callout-texts" });
  #captions = element("div", { id: "captions", "aria-live": "polite" });
  #stepLabel = element("span", { id: "scene-step", class: "muted" });
  #sceneCounter = element("span", { id: "scene-count", class: "muted" });
  #playButton = button({ id: "replay", title: "Play or pause (P)" }, () => this.playOrPause());
  #backButton = button(
    { class: "text", title: "Back (←)" },
    () => this.goToScene(this.sceneIndex - 1),
    "Back",
  );
  #nextButton = ignoreSecondTap(
    button({ id: "next", class: "text primary" }, () =>
      this.#isLast ? this.goToScene(0) : this.advance(),
    ),
  );
  #stage = element("section", {
    id: "scene-stage",
    class: "scrollable",
    tabindex: "0",
    "aria-label": "Picture",
  });

  /** @param {Lesson} lesson @param {DataSource[]} sources @param {string[]} images
   * @param {(start: RunStart) => void} explore */
  constructor(lesson, sources, images, explore) {
    this.lesson = lesson;
    this.steps = sources.map(({ run }) => new StepIndex(run));
    this.clocks = sources.map(({ run }) => run.clock);
    this.sound = new SceneSound(lesson.tracks.some((track) => track !== null));
    this.explore = (side = 0, /** @type {string | null} */ agent = null) =>
      explore(this.#pauseForExploring(side, agent));
    this.picture = new ScenePicture(sources, images, (side, agent) => {
      absorbTaps();
      this.explore(side, agent);
    });
    this.element = this.#build();
    this.store.watch(
      ({ theme }) => [theme],
      ({ theme }) => {
        document.documentElement.dataset.theme = theme;
        if (this.#captionedScene) this.#show();
      },
    );
  }

  get scene() {
    return this.lesson.scenes[this.sceneIndex];
  }

  get #isLast() {
    return this.sceneIndex === this.lesson.scenes.length - 1;
  }

  /** Go to the next scene and play it, unless the user prefers reduced motion.
   * An answer that is still playing is shown first, and not skipped. */
  advance() {
    if (this.#awaitsWords) return this.goToScene(this.sceneIndex);
    this.goToScene(this.sceneIndex + 1, !matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  /** Go to a scene. It plays from its start if `play` is true, and otherwise shows its end.
   * @param {number} index */
  goToScene(index, play = false) {
    if (!this.lesson.scenes[index]) return;
    this.sceneIndex = index;
    this.#playing = play && this.#isAnimated;
    this.#progress = this.#playing ? 0 : 1;
    this.#startTime = play ? performance.now() : -Infinity;
    this.#startSound();
    this.resume();
  }

  /** Show the current scene again, at the point where it was left. */
  resume() {
    savePlace(this.lesson, this.sceneIndex);
    this.#show();
  }

  copyLink() {
    return copyAddress("this scene");
  }

  playOrPause() {
    if (!this.#isAnimated) return;
    this.#playing = !this.#playing;
    if (!this.#playing) {
      this.sound.pause();
    } else if (this.#progress < 1) {
      this.sound.resume();
    } else {
      this.#progress = 0;
      this.#startSound();
    }
    this.#show();
  }

  /** Whether the scene is an answer whose steps are still to play, under its question. */
  get #awaitsWords() {
    return this.scene.question.length > 0 && this.#progress < 1;
  }

  #startSound() {
    this.sound.start(this.#awaitsWords ? null : this.lesson.tracks[this.sceneIndex]);
  }

  get #isAnimated() {
    const { first_step, last_step, is_slide } = this.scene;
    return first_step !== last_step && !is_slide;
  }

  get #instant() {
    const { first_step, last_step, sides } = this.scene;
    const steps = this.steps[sides[0].run];
    const [first, last] = [steps.indexOf(first_step), steps.indexOf(last_step)];
    const position = first + (last - first) * this.#progress;
    const index = Math.ceil(position);
    const remaining = this.#playing ? index - position : 0;
    const { theme } = this.store.state;
    return {
      step: steps.stepAt(index),
      remaining,
      isFinished: this.#progress === 1,
      since: this.#startTime,
      theme,
    };
  }

  async #show() {
    const showNumber = ++this.#showCount;
    for (let previous = performance.now(); ;) {
      const instant = this.#instant;
      const loading = this.picture.prepare(this.scene, this.sceneIndex, instant);
      const show = await waitOver(this.#stage, "the picture", loading);
      if (showNumber !== this.#showCount) return;
      this.#showCaptions(instant);
      show();
      if (!this.#playing) return;
      const now = await nextFrame();
      if (showNumber !== this.#showCount) return;
      const seconds = Math.min(Math.max(now - previous, 0) / 1000, MAX_TICK_SECONDS);
      this.#progress = Math.min(this.#progress + seconds / this.scene.seconds, 1);
      [previous, this.#playing] = [now, this.#progress < 1];
      if (!this.#playing && this.scene.question.length > 0) this.#startSound();
    }
  }

  /** @param {{step: number, isFinished: boolean}} instant */
  #showCaptions({ step, isFinished }) {
    const { scene, sceneIndex: index, lesson } = this;
    showMoment(this.#stepLabel, scene, this.clocks[scene.sides[0].run], step);
    this.#calloutList.style.visibility = isFinished ? "" : "hidden";
    if (!this.#isAnimated && document.activeElement === this.#playButton) this.#nextButton.focus();
    this.#playButton.hidden = !this.#isAnimated;
    this.#playButton.dataset.icon = this.#playing ? "pause" : isFinished ? "loop" : "play";
    this.#playButton.ariaLabel = this.#playing ? "Pause" : isFinished ? "Play again" : "Play";
    const awaitsWords = this.#awaitsWords;
    if (scene === this.#captionedScene && awaitsWords === this.#showsQuestion) return;
    [this.#captionedScene, this.#showsQuestion] = [scene, awaitsWords];
    this.#stage.scrollTop = this.#captions.scrollTop = 0;
    setChildren(this.#calloutList, ...calloutElements(scene));
    const worded = awaitsWords ? { ...scene, caption: scene.question, asks: true } : scene;
    setChildren(this.#captions, this.#calloutList, ...captionElements(worded));
    const following = lesson.scenes[index + 1];
    this.#sceneCounter.textContent = `${scene.number} / ${lesson.scenes.at(-1)?.number}`;
    const onward = following?.number === scene.number ? "Show answer" : "Next";
    this.#nextButton.textContent = following ? onward : "Start again";
    this.#nextButton.title = following ? `${onward} (→)` : "Start again (Home)";
    this.#backButton.ariaDisabled = `${index === 0}`;
  }

  /** @param {number} side @param {string | null} agent @returns {RunStart} */
  #pauseForExploring(side, agent) {
    const { scene } = this;
    const { step, theme } = this.#instant;
    [this.#playing, this.#startTime] = [false, -Infinity];
    this.#showCount++;
    this.sound.pause();
    const view = scene.shows_world || !scene.diagram || agent ? "world" : "diagrams";
    const shown = { ...scene.state, camera: { ...scene.state.camera }, diagram: scene.diagram };
    const state = { ...shown, view, theme, ...(agent && { agent }) };
    return { run: scene.sides[side].run, step, state };
  }

  #build() {
    const theme = button(
      { "data-icon": "theme", "aria-label": "Light or dark theme", title: "Light or dark (T)" },
      () => switchTheme(this.store),
    );
    const link = button(
      { "data-icon": "link", "aria-label": "Copy link", title: "Copy a link to this scene (K)" },
      () => this.copyLink(),
    );
    const explore = ignoreSecondTap(
      button({ class: "text", title: "Explore (E)" }, () => this.explore(), "Explore"),
    );
    const buttons = element("div", { class: "buttons" }, this.sound.button, link, theme);
    const heading = [element("h1", {}, this.lesson.title), this.#stepLabel, buttons];
    this.#stage.append(this.picture.element);
    const controls = [explore, this.#sceneCounter, this.#playButton];
    return element(
      "div",
      { id: "lesson" },
      element("div", { class: "top" }, ...heading),
      this.#stage,
      this.#captions,
      this.sound.element,
      element("nav", { "aria-label": "Scenes" }, this.#backButton, ...controls, this.#nextButton),
    );
  }
}
