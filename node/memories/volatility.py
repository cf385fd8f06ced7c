"""Which facts report a passing status, and so should fade in days."""

import re

_CONDITIONS = (
    "down|up|offline|online|broken|failing|passing|flaky|degraded|unavailable|unreachable|unhealthy|healthy|"
    "stuck|blocked|paused|frozen|overloaded|full|running|crashing|timing out|in progress|"
    "under maintenance|not (?:responding|working|running|reachable)"
)
# The condition must end its clause: `is up` is a status, and `is up to the team` is not.
_STATUS = re.compile(
    rf"\b(?:is|are|went|been|keeps) (?:(?:now|still|back|currently) )?(?:{_CONDITIONS})"
    r"(?= ?(?:$|[.,;:!(]|again|now|since|because|due|until|after|on main|on the \w+ branch|for maintenance))"
    r"|\b(?:ci|build|main|pipeline|tests) (?:is|are) (?:red|green)\b"
    r"|\b(?:right now|at the moment|for now|currently|temporarily)\b"
)
_RULE = re.compile(r"\b(?:if|when|whenever|unless|while|once|means)\b")


def reports_status(text: str) -> bool:
    plain = " ".join(text.casefold().split())
    return bool(_STATUS.search(plain)) and not _RULE.search(plain)
