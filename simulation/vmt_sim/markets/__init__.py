"""The centralised exchange mechanisms: the double auction and the Walrasian auctioneer."""
