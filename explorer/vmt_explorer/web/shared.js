/** The start of the shared file. */

import { preparePage, startPlayer } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { DIAGRAMS_TOOL } from "./diagrams/tool.js";

preparePage();
loadFonts().then(async () => startPlayer(await embeddedSource(), DIAGRAMS_TOOL));
