"""Sessions that are told things and save others, and a graph with a hub in it."""

from contextlib import suppress

from tests.harness import Refusal

BILLING = {"project": "billing"}
_FACTS = {
    "Stripe signs each webhook with the endpoint's own secret": "webhooks",
    "A paid invoice in Stripe is copied to Salesforce within the hour": "crm",
    "Stripe may deliver events out of order": "webhooks",
    "The Ledger books the fee that Stripe keeps as a separate line": "accounts",
    "Disputes from Stripe go to the Fraud Service first": "risk",
    "Test clocks in Stripe can advance a subscription by a year": "testing",
    "Our Stripe account settles in euros, every second working day": "accounts",
    "Customers in Brazil pay by Boleto, which Stripe confirms days later": "payments",
    "The Mailer sends receipts, so those of Stripe are turned off": "email",
    "A handler must answer Stripe in under ten seconds": "webhooks",
    "Tax rates come from Avalara and are passed to Stripe per line": "accounts",
    "Deleting a customer in Salesforce leaves them in Stripe": "crm",
    "Only the finance team can sign in to Stripe": "access",
    "The Fraud Service blocks a card that Stripe has declined five times": "risk",
}


def tell(desk, laptop):
    def remember(text, **fields):
        return desk.remember(text, agent="claude-code", **BILLING, **fields)["id"]

    for text, tag in _FACTS.items():
        remember(text, tags=[tag])
    old = remember("Stripe retries a failed webhook for one day")
    retries = remember("Stripe retries a failed webhook for three days", replaces=old, tags=["webhooks"])
    remember("Run the billing tests with make test-billing")
    remember("Amounts are kept in cents, never as floats", kind="preference")
    desk.post("note_write", name="refunds", text="Refunds go through Stripe, and then the Ledger.", **BILLING)
    choice = desk.post(
        "decide",
        text="Make every webhook handler idempotent, as [[refunds]] describes",
        why="Stripe sends an event again until it is acknowledged",
        informed=[retries],
        **BILLING,
    )["id"]
    remember("Dropping duplicate Stripe events by their timestamps", kind="dead_end", instead=choice)

    session = {"agent": "claude-code", "session": "7f3a9c21-0be4-4c1d-9d57-2f1c0a6e8b43"}
    desk.post("hook", event="session-start", **session, **BILLING)
    for prompt in ("How long does Stripe retry a failed webhook?", "ok, go on"):
        desk.post("hook", event="prompt", prompt=prompt, **session, **BILLING)
    desk.post("search", query="Ledger", **session, **BILLING)
    desk.post("used", ids=[retries], **session)
    desk.remember("The webhook secret is read once, at start-up", **session, **BILLING)
    with suppress(Refusal):
        desk.post("support", id="0123456789", **session)
    other = {"agent": "codex", "session": "019b4e77-52aa-7c30"}
    desk.post("hook", event="prompt", prompt="When does a paid invoice reach Salesforce?", **other, **BILLING)
    return {
        "sessions": "sessions",
        "session": f"session?session={session['session']}",
        "usage": "usage",
        "usage-never": "usage?list=never",
        "graph-start": "graph",
        "graph-hub": "graph?name=Stripe",
        "graph": f"graph?name={retries}",
    }
