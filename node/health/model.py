"""The model that search by meaning needs: loading it on request, and the check that `doctor` makes of it."""

from collections.abc import Iterator

from hivenode.node.handlers import admin_handler
from hivenode.node.hive import Hive
from hivenode.node.schema.health import Diagnosis, LoadModel, Semantic
from hivenode.node.search.semantic.files import DECLINED_REASON


@admin_handler
async def load_model(request: LoadModel, hive: Hive) -> Semantic:
    await hive.search.embedder.loader.look_again()
    return hive.search.embedder.status()


def check(hive: Hive) -> Iterator[Diagnosis]:
    """Note that the model is missing, unless it was declined."""
    reason = hive.search.embedder.status().reason
    if reason and reason != DECLINED_REASON:
        yield Diagnosis(
            check="model",
            severity="note",
            message=f"search is by words alone: {reason}",
            advice="everything else works; to do without the model for good, run `hivenode model off`",
        )
