/** The start of the shared file. */

import { startPlayer } from "./app.js";
import { embeddedSource } from "./data/embedded.js";
import { unzipped } from "./data/unpacking.js";

startPlayer(async () => {
  for (const weight of ["400", "600"]) {
    const file = await unzipped(`font-${weight}`).arrayBuffer();
    document.fonts.add(new FontFace("Fira Sans", file, { weight }));
  }
  return embeddedSource();
});
