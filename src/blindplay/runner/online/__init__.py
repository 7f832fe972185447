"""Playing a run over the official API, on one scorecard."""
