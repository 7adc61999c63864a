/** The start of a shared lesson. */

/** @import { Lesson } from "./lesson/types.js" */
import { preparePage } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { unzipped } from "./data/unpacking.js";
import { Exploring } from "./lesson/exploring.js";
import { Presenter } from "./lesson/presenter.js";
import { tell } from "./panels/message.js";
import { keyOf } from "./state/keys.js";
import { switchTheme } from "./state/theme.js";

document.body.dataset.mode = "lesson";
preparePage();
await loadFonts();
/** @type {Lesson} */
const lesson = await unzipped("lesson").json();
const sources = await Promise.all(lesson.runs.map((_, rank) => embeddedSource(`${rank}-`)));
const presenter = new Presenter(lesson, sources, (stop) => exploring.start(stop));
const exploring = new Exploring(sources, presenter);
document.body.append(presenter.element);

/** @type {[string[], () => unknown][]} */
const LESSON_KEYS = [
  [["→", "↓", "Space", "PgDn", "Enter"], () => presenter.advance()],
  [["←", "↑", "PgUp"], () => presenter.go(presenter.rank - 1)],
  [["Home"], () => presenter.go(0)],
  [["End"], () => presenter.go(lesson.scenes.length - 1)],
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
  const key = keyOf(event) ?? "";
  const keys = exploring.player ? EXPLORING_KEYS : LESSON_KEYS;
  const [, act] = keys.find(([names]) => names.includes(key)) ?? [];
  if (!act) return;
  event.preventDefault();
  act();
});

/** The address holds the scene and, at a stop, the run. The player reads the rest. */
function followAddress() {
  const parts = new URLSearchParams(location.hash.slice(1));
  if (exploring.player && !parts.has("scene")) return;
  const [number, hash] = [parts.get("scene") ?? "1", location.hash];
  const rank = lesson.scenes.findIndex((scene) => `${scene.number}` === number);
  const run = lesson.runs.findIndex((_, each) => `${each}` === parts.get("run"));
  if (rank < 0) tell(`This lesson has no scene “${number.slice(0, 20)}”. This is its first.`);
  const isAtItsStop = exploring.player !== null && `${presenter.scene.number}` === number;
  if (isAtItsStop && run === exploring.run) return;
  exploring.end();
  if (!isAtItsStop) presenter.go(Math.max(rank, 0));
  if (run < 0) return;
  history.replaceState(null, "", hash);
  exploring.start({ run });
}

followAddress();
addEventListener("hashchange", followAddress);
