/** The entry point of a shared run's page. */

import { initializePage, startPlayer } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { DIAGRAMS_TOOL } from "./diagrams/tool.js";

initializePage();
loadFonts().then(async () => startPlayer(await embeddedSource(), DIAGRAMS_TOOL));
