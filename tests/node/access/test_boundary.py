"""A handler cannot reach round its caller's scope, even by mistake."""

import json

import pytest

from hivenode.crdt.errors import HivenodeError
from hivenode.crdt.memories.bodies import Support
from hivenode.crdt.names.bodies import Alias
from hivenode.node.access.scope import UNBOUNDED, Scope
from hivenode.node.handlers import Handler
from hivenode.node.hive import Hive
from hivenode.node.hives.reach import Target
from hivenode.node.home.layout import Home, Identity
from hivenode.node.node import Node
from hivenode.node.peers.mesh import Mesh
from hivenode.node.schema.fields import WriteFields
from hivenode.node.store.commits import Store

SHOP_ONLY = Scope(projects=("shop",))


@pytest.mark.parametrize("part", [Store, Hive, Mesh, Node])
async def test_only_an_admin_handler_gets_a_part_that_ignores_scope(workshop, part):
    async def nosy(request, given): ...

    async with workshop.store() as store:
        node = Node(Home(workshop.folder), Identity(1, store.hive.id, workshop.seed, "desk"), store)
        with pytest.raises(TypeError, match="nosy cannot be given"):
            node.parts_for(Handler(nosy, (part,), is_admin=False), Target.of(node.hive, UNBOUNDED))
        assert node.parts_for(Handler(nosy, (Store,), is_admin=True), Target.of(node.hive, UNBOUNDED)) == [
            store
        ]


async def test_the_writer_checks_scope_though_the_handler_forgets_to(workshop):
    async with workshop.store() as store:
        inside, outside, everywhere = [
            await store.write(workshop.claim("use tabs", project=project)) for project in ("shop", "hr", None)
        ]

        def append(subject, body):
            return workshop.scoped(store, SHOP_ONLY).write(
                WriteFields(), lambda writer: writer.append(subject, body)
            )

        await append(inside.subject, Support(memory=inside.id, agent="tool"))
        for body in (
            Support(memory=outside.id, agent="tool"),
            Support(memory=everywhere.id, agent="tool"),
            Alias(space="entity", name="pg", target="postgres", agent="tool"),
        ):
            with pytest.raises(HivenodeError) as refusal:
                await append(inside.subject, body)
            assert refusal.value.code == "unauthorized"


async def test_only_the_cores_verbs_are_given_the_replica(workshop):
    async with workshop.store() as store:
        with pytest.raises(TypeError, match="not one of the core's verbs"):
            await workshop.scoped(store).write(
                WriteFields(), lambda writer: writer.run(lambda replica, author: replica)
            )


async def test_a_handlers_hive_has_no_other_way_to_write_and_its_scope_is_fixed(workshop):
    async with workshop.store() as store:
        node = Node(Home(workshop.folder), Identity(1, store.hive.id, workshop.seed, "desk"), store)
        hive = node.hive.scoped(SHOP_ONLY)
        assert not hasattr(hive.status, "write")
        with hive.reading() as reader:
            for holder, name in ((hive, "scope"), (reader, "scope"), (reader, "readable")):
                with pytest.raises(AttributeError):
                    setattr(holder, name, None)


@pytest.mark.parametrize(
    ("scope", "refusal"), [(Scope(read_only=True), "only reads"), (Scope(agent="tool"), "writes as tool")]
)
async def test_the_writer_checks_the_tokens_rights_though_the_handler_forgets_to(workshop, scope, refusal):
    async with workshop.store() as store:
        view = await store.write(workshop.claim("use tabs"))
        body = Support(memory=view.id, agent="another")
        with pytest.raises(HivenodeError, match=refusal):
            await workshop.scoped(store, scope).write(
                WriteFields(), lambda writer: writer.append(view.subject, body)
            )


async def test_the_same_text_in_another_project_stays_out_of_reach(workshop):
    async with workshop.store() as store:
        inside, outside = [
            await store.write(workshop.claim("use tabs", project=project)) for project in ("shop", "hr")
        ]
        with workshop.scoped(store, SHOP_ONLY).reading() as reader:
            entries = reader.entries_of(inside.id)
            assert entries.body(inside.belief.voices[0].entry).project == "shop"
            assert entries.body(outside.belief.voices[0].entry) is None
            assert reader.as_of(inside, 2**60) and reader.as_of(outside, 2**60) is None


def test_a_token_for_one_agent_can_go_back_to_a_value_that_another_corrected(desk):
    first = desk.remember("port is 5432", agent="claude")
    second = desk.remember("port is 5433", agent="claude", replaces=first["id"])
    token = desk.post("token_create", agent="tool")["token"]
    body = json.dumps({"text": "port is 5432", "channel": "sense", "replaces": second["id"]})
    status, reply = desk.request("POST", "/v1/remember", body, {"Authorization": f"Bearer {token}"})
    assert (status, reply.get("state")) == (200, "asserted")
    assert desk.found("port") == ["port is 5432"]
