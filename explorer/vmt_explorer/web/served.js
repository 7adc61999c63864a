/** The start of the explorer's page: the player, and the tools that need the server. */

import { startPlayer } from "./app.js";
import { serverSource } from "./data/server.js";
import { showCharts } from "./tools/charts.js";
import { showConsole } from "./tools/console.js";
import { showFindings } from "./tools/findings.js";
import { showStanding } from "./tools/standing.js";
import { showViews } from "./tools/views.js";

const TOOLS = {
  charts: { title: "Charts", show: showCharts },
  sql: { title: "SQL", show: showConsole },
};

showStanding();
startPlayer(serverSource, Object.keys(TOOLS)).then((player) => {
  showViews(player, TOOLS);
  return showFindings(player);
});
