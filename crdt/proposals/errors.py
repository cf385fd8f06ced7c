"""Why the ledger refuses an event. The node adds the command that puts each right."""

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.proposals.view import ProposalDetail, head_of


class StaleHead(HivenodeError):
    def __init__(self, detail: ProposalDetail) -> None:
        super().__init__("stale", f"its head is now {head_of(detail)}")


class OutOfTurn(HivenodeError):
    def __init__(self, reason: str) -> None:
        super().__init__("conflict", reason)


class NotGranted(HivenodeError):
    def __init__(self, device: bytes, agent: str, role: str) -> None:
        super().__init__("unauthorized", f"the agent {agent} is no {role} on this device")
        self.device, self.agent, self.role = device, agent, role
