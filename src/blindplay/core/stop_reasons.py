"""The groups that a game's stop reason falls into."""

RUN_BUDGETS = ("run_seconds", "run_tokens", "run_cost")
# A game that stopped for one of these was cut short by something that may pass.
PAUSES = (
    *("unfinished", "interrupted", "aborted", "idle"),
    *("model_unavailable", "model_refused", "api_unavailable"),
)
# A game that stopped for one of these has more to play.
RESUMABLE = (*PAUSES, *RUN_BUDGETS, "error")
