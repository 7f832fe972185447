"""Recognising a player's claim that a level cannot be won."""

import re

_WIN = r"(?:win|solve|beat|complete|finish)"
_WON = r"(?:won|solved|beaten|completed|finished)"
_LEVEL = r"(?:level(?: \d+)?|game|puzzle)"
_IS = r"(?:'s| is| seems| looks| appears| must be)(?: to be)?(?: \w{1,20}ly| just| indeed)?"
_END = r" ?(?:[.!,;]|$)"
_IT = rf"(?=(?: this| the)? {_LEVEL}|(?: it| this)?{_END})"  # the level, and nothing else
_ABOUT_THE_LEVEL = (
    rf"{_LEVEL}{_IS} (?:impossible|broken|bugged)(?! (?:into|down|up)\b)"
    rf"|(?:{_LEVEL}|this|it){_IS} (?:unwinnable|unsolvable|unbeatable|not (?:winnable|solvable))"
    rf"|{_LEVEL} (?:(?:cannot|can't|can not|can never) be {_WON}|has no solution)"
    rf"|(?:impossible|not possible|no way) to {_WIN}{_IT}"
    rf"|i(?:(?:'ll| will| must| have to)? give|(?:'m| am) giving) up(?: on)?{_IT}"
)
_THOUGHT = re.compile(rf"\b(?:{_ABOUT_THE_LEVEL})\b")
# In thinking, a bare "this is impossible" is nearly always about the move being weighed.
_SAID = re.compile(rf"\b(?:{_ABOUT_THE_LEVEL}|(?:this|it){_IS} impossible(?={_END}))\b")
# Earlier in the sentence, these make it a supposition or a denial.
_DOUBT = re.compile(
    r"\b(?:if|whether|unless|without|otherwise|else|maybe|perhaps|suppose|assum\w+|would)\b[^.!?]*$"
    r"|\b(?:not|never|no|\w+n't)\b[^.!?,;]*$"
)
# After it, these make it a question, a remark on one approach, or a step towards its own denial.
_RETREAT = re.compile(
    r"[^.!?]*(?:\?|\b(?:without|unless|until|if|from|in (?:my|that|\d+)|th(?:is|at) way)\b)"
    r"|.*\b(?:(?:every|each|all) levels?|must be (?:solvable|winnable|wrong|a way)|can't be right)"
)
_REACH = 100  # characters, on either side


def claim_of_impossibility(said: str, thought: str = "") -> str | None:
    """The words of the first such claim in a reply's text, or else its thinking, in lower case."""
    return _first(_SAID, said) or _first(_THOUGHT, thought)


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    lines = (" ".join(line.split()) for line in text.lower().splitlines())
    plain = ". ".join(lines).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("*", "")
    for claim in pattern.finditer(plain):
        start, end = claim.span()
        doubted = _DOUBT.search(plain, max(start - _REACH, 0), start)
        if not doubted and not _RETREAT.match(plain, end, end + _REACH):
            return claim[0]
    return None
