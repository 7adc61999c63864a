/** The entry point of a shared lesson's page. */

/** @import { Lesson } from "./lesson/types.js" */
import { initializePage } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { decompressBlock } from "./data/unpacking.js";
import { button, byId } from "./dom.js";
import { ExploreMode } from "./lesson/exploring.js";
import { findScene, savedSceneIndex } from "./lesson/places.js";
import { Presenter } from "./lesson/presenter.js";
import { hideMessage, showMessage } from "./panels/message.js";
import { shortcutKey } from "./state/keys.js";
import { switchTheme } from "./state/theme.js";
import { changeUrl, urlParameters } from "./state/url.js";

document.body.dataset.mode = "lesson";
initializePage();
await loadFonts();
/** @type {Lesson} */
const lesson = await decompressBlock("lesson").json();
const sources = await Promise.all(lesson.runs.map((_, index) => embeddedSource(`${index}-`)));
const images = [...document.querySelectorAll("#without-scripts img.own")].map(
  (image) => image.getAttribute("src") ?? "",
);
byId("without-scripts").remove();
const presenter = new Presenter(lesson, sources, images, (start) => exploring.start(start));
const exploring = new ExploreMode(sources, presenter);
document.body.append(presenter.element);

/** @type {[string[], () => unknown][]} */
const LESSON_KEYS = [
  [["→", "↓", "Space", "PgDn", "Enter"], () => presenter.advance()],
  [["←", "↑", "PgUp"], () => presenter.goToScene(presenter.sceneIndex - 1)],
  [["Home"], () => presenter.goToScene(0)],
  [["End"], () => presenter.goToScene(lesson.scenes.length - 1)],
  [["P"], () => presenter.playOrPause()],
  [["E", "Esc"], () => presenter.explore()],
  [["K"], () => presenter.copyLink()],
  [["U"], () => presenter.sound.toggle()],
  [["T"], () => switchTheme(presenter.store)],
];
/** @type {typeof LESSON_KEYS} */
const EXPLORING_KEYS = [
  [["Enter"], () => exploring.end()],
  [["F"], () => exploring.runs.switchToNext()],
];

addEventListener("keydown", (event) => {
  // A key that is held down acts once, so that it cannot run past a question.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  const key = shortcutKey(event) ?? "";
  const keys = exploring.isActive ? EXPLORING_KEYS : LESSON_KEYS;
  const [, action] = keys.find(([names]) => names.includes(key)) ?? [];
  if (!action) return;
  event.preventDefault();
  if (!event.repeat) action();
});

/** Go to the scene that the URL names, and start exploring if the URL also names a run. */
function applyUrl() {
  const parameters = urlParameters();
  if (exploring.isActive && !parameters.has("scene")) return;
  const [index, run] = [findScene(lesson, parameters), exploring.runs.runIn(parameters)];
  const number = parameters.get("scene")?.slice(0, 20);
  if (number && index < 0) showMessage(`This lesson has no scene “${number}”. This is its first.`);
  const isExploringScene = exploring.isActive && index === presenter.sceneIndex;
  if (isExploringScene && run === exploring.runs.run) return;
  const { hash } = location;
  exploring.end();
  if (!isExploringScene) presenter.goToScene(Math.max(index, 0));
  if (run < 0) return;
  changeUrl(hash);
  exploring.start({ run });
}

/** Go to the scene at which the student left the lesson, and offer to start again. */
function continueLesson() {
  presenter.goToScene(savedSceneIndex(lesson));
  if (!presenter.sceneIndex) return;
  const startAgain = () => {
    hideMessage();
    presenter.goToScene(0);
    byId("next").focus();
  };
  const text = `You stopped at scene ${presenter.scene.number}.`;
  showMessage(text, 8, button({ class: "text" }, startAgain, "Start again"));
}

if (urlParameters().has("scene")) applyUrl();
else continueLesson();
addEventListener("popstate", () => exploring.handleBack() || applyUrl());
