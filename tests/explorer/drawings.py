"""Reading a shared page's diagrams with the page's own code, to compare them with served ones."""

import json
import re

import numpy as np

_READ = """async ([blocks, prefix, requests]) => {
  for (const old of document.querySelectorAll("[id^=data-]")) old.remove();
  for (const [id, textContent] of blocks)
    document.body.append(Object.assign(document.createElement("template"), {id, textContent}));
  const {embeddedDiagrams, loadSequence} = await import("/web/diagrams/prerendered.js");
  const {decompressBlock} = await import("/web/data/unpacking.js");
  const diagram = embeddedDiagrams(await decompressBlock(`${prefix}run`).json(), prefix);
  const scenes = {}, found = [];
  for (const {scene, ...request} of requests) {
    if (scene) found.push((scenes[scene] ??= await loadSequence(scene))(request.step));
    else found.push(await diagram({agent: null, color_by: null, ...request}));
  }
  return JSON.stringify(found);
}"""


def shared_drawings(tab, page, requests, prefix=""):
    """Return what a shared `page` has for each request. `tab` is any served page, for its code."""
    blocks = re.findall(r'id="(data-(?:\d+-)?(?:run|sequence|scene)[^"]*)">([^<]*)<', page.decode())
    return json.loads(tab.evaluate(_READ, [blocks, prefix, requests]))


def assert_same_drawing(shared, served, where):
    """Check that two drawings are equal, but for the rounding of a coordinate."""
    (ours, our_points), (theirs, their_points) = map(_split_off_points, (shared, served))
    assert ours == theirs, where
    assert abs(our_points - their_points).max(initial=0) <= 1, where


def _split_off_points(drawing):
    drawing, points = json.loads(json.dumps(drawing)), []
    for chart in (chart for pane in drawing["panes"] for chart in pane["charts"]):
        points.append([chart["now"] or 0])
        chart["now"] = chart["now"] is None
        for axis in chart["axes"]:
            sets = {tuple(text for _, text in each): each for each in axis["ticks"]}
            points += [[at for at, _ in each] for each in sets.values()]
            axis["ticks"] = [*sets]
        for mark in chart["marks"]:
            points.append(np.reshape(mark["deltas"], (-1, 2)).cumsum(axis=0).ravel())
            mark["deltas"] = len(mark["deltas"])
    return drawing, np.concatenate([[], *points])
