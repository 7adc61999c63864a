"""Ways of exchanging that have one market place: the double auction and the auctioneer."""
