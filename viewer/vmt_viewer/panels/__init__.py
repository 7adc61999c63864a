"""Everything around the map of the world: the header, the side panels and the timeline."""
