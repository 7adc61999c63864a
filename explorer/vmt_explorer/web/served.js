/** The entry point of the explorer's page: the player, and the tabs that need the server. */

import { initializePage, startPlayer } from "./app.js";
import { watchConnection } from "./data/connection.js";
import { serverSource } from "./data/server.js";
import { DIAGRAMS_TOOL } from "./diagrams/tool.js";
import { showCharts } from "./tools/charts.js";
import { showConsole } from "./tools/console.js";
import { showFindings } from "./tools/findings.js";
import { showSearch } from "./tools/search.js";

const TOOLS = {
  ...DIAGRAMS_TOOL,
  charts: { title: "Charts", show: showCharts },
  sql: { title: "SQL", show: showConsole },
};

// The server has put the token in a cookie, so it need not be on the screen or in a copied link.
history.replaceState(null, "", location.pathname + location.hash);
watchConnection();
initializePage();
serverSource().then((source) => {
  const player = startPlayer(source, TOOLS);
  showSearch(player);
  return showFindings(player);
});
