"""How agents look, and every chart and diagram, with no toolkit to draw them."""
