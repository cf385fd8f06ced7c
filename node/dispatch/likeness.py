"""How much a request resembles examples of each class, by the model that search by meaning uses."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from hivenode.node.search.semantic.model import Model

_EXAMPLES = {
    "general": """what time is it in Tokyo | convert five miles to kilometres | sort this list alphabetically
        | suggest somewhere for the team lunch | what is 15 percent of 240 | pick a name out of a hat""",
    "planner": """break this project into tasks and milestones | what should we work on first this month
        | can we still make the deadline, and what would we cut | estimate the work and decide who does what
        | put the backlog in order of priority | we have too many things going on, make a schedule""",
    "code": """fix the bug that crashes the app | implement a new API endpoint | refactor this module
        | the total comes out wrong when the list is empty | add an option to export as CSV
        | clicking save does nothing and the form loses its data""",
    "vision": """what does this screenshot show | read the text in this scanned photo
        | look at these pictures and tell me which are blurry | describe the attached image
        | count the objects in this video frame | compare these two screenshots and spot the differences""",
    "writer": """write a blog post announcing the release | make this paragraph clearer and friendlier
        | draft an email to our customers | proofread the documentation | write the release notes
        | come up with a headline and a short description""",
    "research": """compare the alternatives and recommend one | find out what our competitors offer
        | what do recent papers say about this | which vendor is cheapest, with sources
        | how do other projects solve this | is there an existing standard or library for this""",
    "artist": """design a logo and an icon | draw an illustration for the home page | make a colourful banner
        | sketch some character concepts | choose colours and fonts for the new look
        | make a mockup of the new screen""",
    "ops": """deploy the new version to production | the server is down and the disk is full
        | set up nightly backups and monitoring | renew the certificate and update DNS
        | the CI runners are stuck | scale up the cluster and restart the containers""",
    "qa": """test the signup flow and report what breaks | write test cases for the new feature
        | try to reproduce this bug report | check that everything still works before the release
        | the end-to-end tests are flaky | confirm that the fix works in every browser""",
    "security": """audit the login for vulnerabilities | could an attacker read another user's data
        | an API key was leaked in public | check our dependencies for known exploits
        | someone is trying to break into accounts | review who has admin access and permissions""",
    "database": """this SQL query is slow and needs an index | design the tables and foreign keys
        | the database is locking up and replication lags""",
    "translator": """translate this text into German | what does this Spanish message say
        | does the Japanese version sound natural""",
    "legal": """review this contract | are we allowed to use this under its licence
        | does the privacy law require consent for this""",
    "data": """analyse the numbers and plot the trend | how many users came back last month
        | clean up the dataset and fix the pipeline""",
    "ml": "train a model on the new data | the loss stops falling after one epoch | evaluate the classifier",
    "finance": "reconcile the invoices with the bank | how much tax do we owe | forecast revenue and costs",
    "support": "answer this customer's complaint | a user is asking for help | go through the support inbox",
    "marketing": "plan an ad campaign | improve our search ranking | grow our audience on social media",
    "audio": "make sound effects | compose background music | the voice recording is too quiet",
}


@lru_cache(maxsize=256)
def _vectors(model: Model, work_class: str) -> NDArray[np.float32]:
    """A class with no examples is known by its name."""
    return np.array([model.embed(each.strip()) for each in _EXAMPLES.get(work_class, work_class).split("|")])


def prepare(model: Model) -> None:
    """Embed the examples. The first call takes about half a second, so it belongs in a thread."""
    for work_class in _EXAMPLES:
        _vectors(model, work_class)


def likenesses(model: Model, text: str, classes: Iterable[str]) -> dict[str, float]:
    """For each class, about 0 if the text is unrelated to its examples and 0.7 if it restates them."""
    if not model.can_read(text, is_foreign=False):
        return {}
    vector = model.embed_query(text)
    return {
        name: float(np.sort(model.rescaled(_vectors(model, name) @ vector))[-2:].mean()) for name in classes
    }
