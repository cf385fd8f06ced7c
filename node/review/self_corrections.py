"""Which texts say that they correct something. The audit lists those that replace nothing."""

import re

# A correction says so near its start, and a bound keeps the pattern quick.
_READ_CHARS = 600
_EARLIER = r"(?:earlier|previous|prior|old|older|last|original|above)"
_SAID = r"(?:note|memory|entry|claim|statement|answer|fact|advice|assumption|belief|finding|decision|one)s?"
_OVERRULES = r"(?:corrects|correcting|supersedes|replaces|overrides|amends|ignore|disregard)"
_WRONG = r"(?:wrong|incorrect|mistaken|outdated|out of date|obsolete|stale|false|inaccurate)"
_SIGNS = (
    r"^\W*(?:correction|corrected|erratum|updated?|edit|revised|oops) ?(?:\([^)]*\) ?)?[:,!\u2014-] ",
    r"^\W*(?:correction (?:to|of|on)|correcting|actually\b|scratch that|(?:it )?turns out\b.*\bnot\b)",
    r"\b(?:i|we) (?:was|were) (?:wrong|mistaken)\b|\b(?:i|we) got (?:it|this|that) wrong\b",
    r"\bcontrary to (?:what|the|my|our|an?) .{0,30}?\b(?:said|noted|wrote|thought|earlier|previous)",
    rf"\b{_OVERRULES} (?:the |my |our |an? |any )?{_EARLIER} (?:\w+ ){{0,2}}{_SAID}\b",
    rf"\b{_EARLIER} (?:\w+ ){{0,2}}{_SAID}\b.{{0,60}}?\b(?:is|was|are|were) (?:now )?{_WRONG}\b",
    r"\bas (?:(?:i|we) )?(?:previously|earlier|first) (?:stated|noted|said|recorded|thought)",
    r"\bnot\b.{1,60}?\bas (?:i|we) (?:said|noted|wrote|thought)\b",
    r"\b(?:is|are) no longer (?:true|correct|accurate|valid|the case)\b",
    r"\b(?:now|actually)\b.{1,80}?(?:[,(] ?(?:not|was|previously)|instead of) ",
    r"\bno longer\b.{1,120}?\b(?:now|instead)\b|\bnow\b.{1,120}?\bno longer\b",
)
_CORRECTS = re.compile("|".join(_SIGNS))


def says_it_corrects(text: str) -> bool:
    return bool(_CORRECTS.search(" ".join(text[:_READ_CHARS].casefold().split())))
