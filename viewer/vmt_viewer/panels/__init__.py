"""Everything around the world: the header, the side panels and the timeline."""
