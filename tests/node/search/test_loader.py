import asyncio

import pytest

from hivenode.node.home.layout import Home
from hivenode.node.search.semantic.loader import ModelLoader


@pytest.mark.parametrize("turns", range(5))
def test_loading_ends_when_the_node_stops_just_as_it_is_asked_to_look_again(turns, tmp_path, monkeypatch):
    monkeypatch.setenv("HIVENODE_MODEL", "off")

    async def scenario():
        loader = ModelLoader(Home(str(tmp_path)))
        loading = asyncio.create_task(loader.load())
        await loader.is_settled.wait()
        asking = asyncio.create_task(loader.look_again())
        for _ in range(turns):
            await asyncio.sleep(0)
        loading.cancel()
        asking.cancel()
        for _ in range(20):
            await asyncio.sleep(0)
        assert loading.cancelled()

    asyncio.run(scenario())
