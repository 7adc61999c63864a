/** The entry point of a shared lesson's page. */

/** @import { Lesson } from "./lesson/types.js" */
import { initializePage } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { decompressBlock } from "./data/unpacking.js";
import { ExploreMode } from "./lesson/exploring.js";
import { Presenter } from "./lesson/presenter.js";
import { showMessage } from "./panels/message.js";
import { shortcutKey } from "./state/keys.js";
import { switchTheme } from "./state/theme.js";

document.body.dataset.mode = "lesson";
initializePage();
await loadFonts();
/** @type {Lesson} */
const lesson = await decompressBlock("lesson").json();
const sources = await Promise.all(lesson.runs.map((_, index) => embeddedSource(`${index}-`)));
const presenter = new Presenter(lesson, sources, (start) => exploring.start(start));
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
  [["T"], () => switchTheme(presenter.store)],
];
/** @type {typeof LESSON_KEYS} */
const EXPLORING_KEYS = [
  [["Enter"], () => exploring.end()],
  [["F"], () => exploring.switchTo((exploring.run + 1) % sources.length)],
];

addEventListener("keydown", (event) => {
  const key = shortcutKey(event) ?? "";
  const keys = exploring.player ? EXPLORING_KEYS : LESSON_KEYS;
  const [, action] = keys.find(([names]) => names.includes(key)) ?? [];
  if (!action) return;
  event.preventDefault();
  action();
});

/** Go to the scene that the URL names, and start exploring if the URL also names a run. */
function applyUrl() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  if (exploring.player && !parameters.has("scene")) return;
  const [number, hash] = [parameters.get("scene") ?? "1", location.hash];
  const index = lesson.scenes.findIndex((scene) => `${scene.number}` === number);
  const run = lesson.runs.findIndex((_, each) => `${each}` === parameters.get("run"));
  if (index < 0)
    showMessage(`This lesson has no scene “${number.slice(0, 20)}”. This is its first.`);
  const isExploringScene = exploring.player !== null && `${presenter.scene.number}` === number;
  if (isExploringScene && run === exploring.run) return;
  exploring.end();
  if (!isExploringScene) presenter.goToScene(Math.max(index, 0));
  if (run < 0) return;
  history.replaceState(null, "", hash);
  exploring.start({ run });
}

applyUrl();
addEventListener("hashchange", applyUrl);
