"""What theory says of a market, from the values, costs or preferences in a frame."""
