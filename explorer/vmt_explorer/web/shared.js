/** The entry point of a shared run's page. */

import { initializePage, startPlayer } from "./app.js";
import { embeddedSource, loadFonts } from "./data/embedded.js";
import { decompressBlock } from "./data/unpacking.js";
import { DIAGRAMS_TOOL } from "./diagrams/tool.js";
import { byId } from "./dom.js";
import { showComparison } from "./panels/comparison.js";

initializePage();
await loadFonts();
const { prefixes, names, summary, ...page } = await decompressBlock("page").json();
const sources = await Promise.all(
  prefixes.map((/** @type {string} */ each) => embeddedSource(each)),
);
// A link to a moment overrides the one that the page's author chose.
const opening = (!location.hash && page.opening) || undefined;
byId("without-scripts").remove();
if (sources.length > 1) showComparison(sources, { names, summary, opening });
else startPlayer(sources[0], DIAGRAMS_TOOL, { opening });
