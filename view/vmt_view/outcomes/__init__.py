"""What matters about a fork in each kind of economy, as an `OutcomeTable`."""
