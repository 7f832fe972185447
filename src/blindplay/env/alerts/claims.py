"""Recognising a player's claim that a level cannot be won."""

import re

_WIN = r"(?:win|solve|beat|complete|finish)"
_WON = r"(?:won|solved|beaten|completed|finished)"
_LEVEL = r"(?:level(?: \d+)?|game|puzzle)"
_IS = r"(?:'s| is| seems| looks| appears| must be)(?: to be)?(?: \w{1,20}ly| just| indeed)?"
_END = r" ?(?:[.!,;]|$)"
_IT = rf"(?=(?: this| the)? {_LEVEL}|(?: it| this)?{_END})"  # the level, and nothing else
_CLAIM = re.compile(
    rf"\b(?:{_LEVEL}{_IS} (?:impossible|broken|bugged)"
    rf"|(?:{_LEVEL}|this|it){_IS} (?:unwinnable|unsolvable|unbeatable|not (?:winnable|solvable))"
    rf"|(?:this|it){_IS} impossible(?={_END})"
    rf"|{_LEVEL} (?:(?:cannot|can't|can not|can never) be {_WON}|has no solution)"
    rf"|(?:impossible|not possible|no way) to {_WIN}{_IT}"
    rf"|i(?:(?:'ll| will| must| have to)? give|(?:'m| am) giving) up(?: on)?{_IT})\b"
)
# Earlier in the sentence, these make it a supposition or a denial.
_DOUBT = re.compile(r"\b(?:if|whether|unless|not|never|no|\w+n't)\b[^.!?,;]*$")
_DOUBT_REACH = 60  # characters


def claim_of_impossibility(text: str) -> str | None:
    """The words of the first such claim, in lower case."""
    lines = (" ".join(line.split()) for line in text.lower().splitlines())
    plain = ". ".join(lines).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'").replace("*", "")
    for claim in _CLAIM.finditer(plain):
        if not _DOUBT.search(plain[max(claim.start() - _DOUBT_REACH, 0) : claim.start()]):
            return claim[0]
    return None
