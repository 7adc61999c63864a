"""The centralised exchange mechanisms: the double auction, the auctioneer and production."""
