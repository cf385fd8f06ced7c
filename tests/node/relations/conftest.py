from functools import partial

import pytest

from tests.conftest import devices_in


class InProject:
    """A device whose calls are all made in one project, which keeps tests on a shared node apart."""

    def __init__(self, device, project):
        self.device, self.project = device, project
        self.remember = partial(device.remember, project=project)
        self.ask = partial(device.post, project=project)
        self.found = partial(device.found, project=project)

    def show(self, memory):
        return self.device.post("show", id=memory["id"])

    def relate(self, new, old, relation, **fields):
        return self.device.post("relate", new=new["id"], old=old["id"], relation=relation, **fields)

    def links(self, memory):
        return [(link["id"], link["relation"], link["confirmed"]) for link in self.show(memory)["related"]]

    def problems(self):
        findings = self.ask("audit")["findings"]
        return [(each["problem"], [memory["id"] for memory in each["memories"]]) for each in findings]

    def sync(self):
        """The second round carries what judging the first one signed."""
        for _ in range(2):
            self.device.post("sync")


@pytest.fixture(scope="module")
def second(shared, tmp_path_factory):
    for make in devices_in(tmp_path_factory.mktemp("second")):
        yield shared.admit(make("second"))


@pytest.fixture
def here(shared, request):
    return InProject(shared, request.node.name[:60])


@pytest.fixture
def there(second, here):
    return InProject(second, here.project)
