"""Each project's routing policy, as `docs/dispatch.md` words it."""

from hivenode.crdt.tasks.bodies import Routing


def judge_routings(government):
    """The project, the preferred device and the allowed agents of each policy."""
    last = {(body.project, entry.author): (entry, body) for entry, body in government.read(Routing)}.values()

    def rank(pair):
        return not any(government.saw(body, pair[0]) for _, body in last), government.order(pair[0])

    winners = {body.project: body for _, body in sorted(last, key=rank)}.values()
    return {
        (body.project, body.preferred_device, body.allowed_agents)
        for body in winners
        if body.preferred_device or body.allowed_agents
    }
