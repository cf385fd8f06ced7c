"""The judge, by words alone and with the real model. The model's cases are skipped where it cannot be had."""

from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest

from hivenode.node.relations.judging.judge import Judge, surely_differ
from hivenode.node.relations.judging.reading import read
from hivenode.node.search.semantic.model import Model

# These tests start no process, so they need not wait for the server that forks them.
pytestmark = pytest.mark.fresh_processes


@pytest.fixture(scope="module")
def model(model_folder):
    return Model(str(model_folder))


@pytest.fixture(scope="module", params=["words", "model"])
def judge(request):
    return Judge(request.getfixturevalue("model") if request.param == "model" else None)


def verdict(judge, old, new):
    return judge.compare(new, [(old, None)])[0].verdict


def pairs(lines):
    """Each line is an old text, a bar and a new text."""
    return pytest.mark.parametrize(
        ("old", "new"), [line.strip().split(" | ") for line in lines.strip().splitlines()]
    )


@pairs("""
    All flags are off by default in specs. | In specs, all flags are off by default.
    An import has at most 200 rows. | An import has no more than 200 rows.
    The gateway listens on port 7400 in development. | In development the gateway listens on port 7400.
    Do not push to the remote unless the user asks for it. | Don't push to the remote unless the user asks.
    Idle sessions expire after 2 hours. | Idle sessions expire after 120 minutes.
    The sink flushes every 100,000 rows. | The sink flushes every 100k rows.
    Every release needs two approvals. | Each release requires 2 approvals.
    Tests run with pytest. | We run the tests using pytest.
    New topics are declared in topics.yaml. Auto creation is slow. | Declare new topics in `topics.yaml`.
    服务器使用缓存 | 服务器使用缓存
""")
def test_rewordings_are_the_same(judge, old, new):
    assert verdict(judge, old, new) == "same"
    assert not surely_differ(old, new)


@pairs("""
    Line length is 100. | Line length is 88.
    Logs are kept for 30 days. | Logs are kept for 30 hours.
    The project needs Python 3.10. | The project needs Python 3.1.
    The database is Postgres. | The database is MySQL.
    Settings are read from config/app.toml. | Settings are read from etc/app.toml.
    Delete a branch with git branch -d. | Delete a branch with git branch -D.
    Warnings fail the build. | Warnings do not fail the build.
    We deploy with Ansible. | We no longer deploy with Ansible.
    Never, ever, force push to main. | Force push to main.
    The user prefers tabs to spaces. | The user prefers spaces to tabs.
    服务器监听端口8080 | 服务器监听端口9090
    Der Cache ist aktiv. | Der Cache ist nicht aktiv.
""")
def test_a_changed_number_name_or_negation_conflicts(judge, old, new):
    assert verdict(judge, old, new) == verdict(judge, new, old) == "conflicts"
    assert surely_differ(old, new) and surely_differ(new, old)


@pairs("""
    Queues between stages are bounded. | Queues between stages are unbounded.
    Uploads over 5 MB are rejected. | Uploads under 5 MB are rejected.
    We use npm. | We use pnpm.
    The billing service calls the ledger service. | The ledger service calls the billing service.
    The billing service calls the ledger service. | The billing service is called by the ledger service.
    Data is copied from the warehouse to the lake. | Data is copied to the warehouse from the lake.
    Migrations run before the deploy. | Migrations run after the deploy.
""")
def test_opposites_and_exchanged_roles_conflict(judge, old, new):
    assert verdict(judge, old, new) == "conflicts"


@pairs("""
    The staging database is Postgres 15. | The database is Postgres 15.
    The API returns JSON for admins. | The API returns JSON.
    Do not restart the scheduler unless the queue is empty. | Do not restart the scheduler.
    Logs are kept for 30 days. | Audit logs are kept for 30 days.
    The API uses JWT for auth. | The API uses JWT for auth. Tokens are signed by the gateway.
    The export succeeded. | The export probably succeeded.
    The cache is enabled in tests. | Is the cache enabled in tests?
    We deploy with Ansible. | We used to deploy with Ansible.
    The gateway listens on 7400 in development. | In development the enricher listens on 7400.
    Mocking the clock made the async tests hang. | Mock the clock in async tests.
    Use plan B for the rollout. | Use plan A for the rollout.
""")
def test_a_changed_subject_or_qualifier_is_named_but_never_the_same(judge, old, new):
    assert verdict(judge, old, new) in ("near", "conflicts")


@pairs("""
    Ticket 41 was closed. | Ticket 42 was closed.
    Service 12 listens on 8012. | Service 13 listens on 8013.
    The build for commit 4f9a2c1 passed. | The build for commit 77b1e0d passed.
    Fixed the flaky test in test_auth.py. | Fixed the flaky test in test_cart.py.
    Stored blob w0n22 | Stored blob w1n22
    web-01 runs Debian. | web-02 runs Debian.
    The events topic has 48 partitions in production. | The events topic has 6 partitions in staging.
""")
def test_siblings_are_only_near(judge, old, new):
    assert verdict(judge, old, new) == "near"


def test_neighbours_show_a_series_that_the_words_do_not(judge):
    olds = [(f"Kiln {number} was relined.", None) for number in (3, 4)]
    assert [found.verdict for found in judge.compare("Kiln 5 was relined.", olds)] == ["near", "near"]
    olds = [(f"The kiln was fired at {number}.", None) for number in range(900, 905)]
    assert judge.compare("The kiln was fired at 950.", olds[:2])[0].verdict == "conflicts"
    assert {found.verdict for found in judge.compare("The kiln was fired at 950.", olds)} == {"near"}


def test_each_candidate_gets_its_own_verdict(judge):
    olds = ["Invoices go out monthly.", "The line length is 88.", "Line length is 100.", "Line length is 88."]
    found = judge.compare("Line length is 88.", [(old, None) for old in olds])
    assert [each.verdict for each in found] == ["unrelated", "same", "conflicts", "same"]
    assert 0 <= found[0].closeness < found[2].closeness < found[3].closeness == 1
    assert judge.compare("Line length is 88.", []) == []


def test_long_texts_are_not_the_same_by_their_start(judge):
    start = "The importer reads each file and checks its header. " * 400
    old, new = start + "It retries 3 times.", start + "It retries 5 times."
    assert verdict(judge, old, new) == verdict(judge, old, start[:51]) == "near"
    assert verdict(judge, old, old) == "same"
    assert surely_differ(old, new) and not surely_differ(old, old)


@pytest.mark.parametrize(
    "junk", ["", "?!", "the", "\ud800\x00", "a-" * 9_000, "7 " * 9_000, "ﷺ" * 500], ids=len
)
def test_junk_is_read_only_so_far_and_never_the_same(judge, junk):
    found = judge.compare(junk, [(junk + " x", 0.9), ("The cache is on.", None)])
    assert "same" not in [each.verdict for each in found]
    assert len(read(junk).text) <= 600


def test_another_model_and_its_cosines_are_not_trusted():
    other = mock.Mock(spec=Model)
    other.embed_tokens.return_value = ([101, 1996, 8241, 102], np.ones((4, 4), np.float32))
    other.embed.return_value = np.full(4, 0.5, np.float32)
    judge = Judge(other)
    assert not judge.uses_model and judge.version == Judge(None).version
    found = judge.compare("Line length is 88.", [("Line length is 100.", 0.01), ("The lift is slow.", 0.99)])
    assert [each.verdict for each in found] == ["conflicts", "unrelated"]


def test_the_model_sees_through_a_free_rewording(model):
    judge = Judge(model)
    assert judge.uses_model and judge.version != Judge(None).version
    old = "Consumers commit offsets by hand, only after the sink has acknowledged the write."
    assert (
        verdict(judge, old, "An offset is committed manually once the sink has confirmed the write.")
        == "same"
    )


def test_the_model_runs_only_for_close_texts_that_it_has_not_seen(model):
    judge = Judge(model)
    with mock.patch.object(model, "embed_tokens", wraps=model.embed_tokens) as embed:

        def calls(cosine):
            embed.reset_mock()
            judge.compare("Line length is 88.", [("Line length is 100.", cosine)])
            return embed.call_count

        assert [calls(0.1), calls(0.9), calls(0.9)] == [0, 2, 0]
        judge.forget()
        assert calls(0.9) == 2


def test_threads_can_share_a_judge(judge):
    def work(number):
        judge.forget()
        return verdict(judge, "Line length is 100.", f"Line length is {number}.")

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(work, range(12))) == {"conflicts"}


@pairs("""
    Run the tests with -p 1. Without it they fail. | The tests no longer need -p 1.
    Build the app with JDK 17. An error means JDK 21. | The build needs JDK 21 now, and fails on 17.
    Claims return 404, not 403, to staff without a role. | Staff lacking a role get a 403 for claims.
    Agents stop at terraform plan. Applying is left to CI. | Agents may run terraform apply.
""")
def test_news_of_a_change_never_restates_a_warning(judge, old, new):
    assert verdict(judge, old, new) != "same"
