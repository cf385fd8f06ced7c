"""Rewords the node's advice for a model, which has MCP tools and not the command line.

The node writes its remarks and errors once, for every caller, and puts what they can run or pass in
backticks. A command that has a tool becomes that tool, a flag becomes its argument, and any other command is
marked as the user's to run.
"""

import re

from hivenode.node.mcp.tools import TOOLS

_QUOTED = re.compile(r"`([^`\n]+)`")
# Commands and flags whose counterparts have other names.
_RENAMED = {
    "retract": "correct retract",
    "who": "presence who",
    "here": "presence here",
    "used": "log used",
    "dispatch": "task dispatch",
    "route": "task route",
    "outcome": "decide outcome",
    "status": "search status",
    "entity list": "search entities",
    "--project": "folder",
}
# Advice that cannot be followed with the tools, and what can be done in its place.
_REWORDED = {
    "use an entity or a tag": "leave out `key`, and use `tags`",
    "and tell sessions apart with `session`": "and ask the user to set one with HIVENODE_AGENT",
}


def _for_tools(quoted: re.Match[str]) -> str:
    command = quoted[1].removeprefix("hivenode ")
    words = _RENAMED.get(command, command).split()
    if not words:
        return quoted[0]
    if words[0].startswith("--"):
        return f"`{words[0].removeprefix('--').replace('-', '_')}`"
    tool, action = TOOLS.get(words[0]), words[1] if words[1:] else ""
    if tool and action and action in tool.actions:
        return f"`{words[0]}` with the action `{action}`"
    if tool and (not action or "" in tool.actions):
        return f"`{words[0]}`"
    if command != quoted[1] or tool:
        return f"`hivenode {command}` (in the user's terminal)"
    return f"`{' '.join(words)}`"


def reworded(advice: str) -> str:
    for impossible, possible in _REWORDED.items():
        advice = advice.replace(impossible, possible)
    return _QUOTED.sub(_for_tools, advice)
