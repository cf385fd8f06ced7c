"""How long a request waits for a survey of a large hive."""

import asyncio

from hivenode.node.inbox.surveys import Survey


def test_only_the_first_request_waits_for_a_slow_first_survey():
    async def ask_twice():
        survey, may_end = Survey(), asyncio.Event()

        async def search():
            await may_end.wait()
            return []

        await survey.refresh(search, is_small=False)
        await asyncio.sleep(0.01)
        second = asyncio.create_task(survey.refresh(search, is_small=False))
        for _ in range(10):
            await asyncio.sleep(0)
        assert second.done() and not survey.has_result

        may_end.set()
        await asyncio.sleep(0)
        assert survey.has_result

    asyncio.run(ask_twice())
