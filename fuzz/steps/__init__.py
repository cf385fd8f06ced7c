"""What can happen in a history. A step takes the scenario and a `Random`, and makes its own choices."""

from fuzz.steps import agents, hives, homes, ledger, network, owner, thief, tools

# Each step, and how often it comes up.
_IN_ANY_HIVE = {
    agents.write: 6,
    agents.write_at_one_home: 4,
    agents.converse: 6,
    agents.dwell_on_one_memory: 7,
    agents.import_an_edited_file: 1,
    agents.collaborate: 6,
    agents.hand_over_in_turn: 1,
    agents.relate: 5,
    agents.disagree_on_a_pair: 1,
    agents.dispatch: 4,
    ledger.work_on_proposals: 5,
    ledger.grant_or_withdraw: 4,
    ledger.decide_what_is_superseded: 1,
    ledger.see_a_proposal_through: 1,
    ledger.limit_proposals: 1,
    network.connect: 3,
    network.connect_all: 2,
    network.partition: 2,
    network.partition_one_way: 2,
    network.end_partitions: 1,
    network.carry_frames: 4,
    network.cut_mid_frame: 2,
    network.send_rubbish: 2,
    network.relay_without_bodies: 1,
    homes.withhold_bodies: 1,
    homes.sign_rubbish: 1,
    homes.change_release: 2,
    homes.lose_store: 1,
    homes.jump_clock: 3,
    homes.back_up: 1,
    homes.restore_and_write: 2,
    homes.clone_and_write: 2,
    owner.join: 1,
    owner.reinstall: 2,
    owner.relabel: 1,
    owner.revoke: 2,
    owner.appoint: 2,
    owner.change_setting: 3,
    owner.forget_or_unforget: 2,
    owner.pin_or_unpin: 1,
    owner.give_verdict: 4,
    owner.tune: 2,
    owner.erase: 2,
    owner.erase_the_note: 1,
    owner.hide_record: 1,
    owner.disagree: 3,
    thief.steal_owner_key: 1,
    thief.use_replaced_key: 1,
    thief.recover: 2,
    tools.link_or_unlink: 2,
}


def work_in_the_further_hive(scenario, random):
    """Anything can happen there too."""
    for step in random.choices(*zip(*_IN_ANY_HIVE.items(), strict=True), k=2):
        step(scenario.further_hive(random), random)


WEIGHTS = _IN_ANY_HIVE | {work_in_the_further_hive: 4, hives.cross_hives: 2, hives.place_projects: 2}

# A rule such as "an offer for other terms does not stand" matters only after several steps of one sort. So
# each history has a theme, whose steps take a larger share of it.
THEMES = {
    "anything": [],
    "memories": [agents.dwell_on_one_memory] * 7 + [agents.converse, agents.import_an_edited_file],
    "owner": [
        owner.disagree,
        owner.disagree,
        owner.tune,
        owner.tune,
        owner.give_verdict,
        owner.change_setting,
    ],
    "relations": [agents.relate] * 3 + [agents.disagree_on_a_pair, tools.link_or_unlink],
    "work": [agents.dispatch] * 4 + [agents.collaborate, agents.hand_over_in_turn],
    "ledger": [
        ledger.work_on_proposals,
        ledger.grant_or_withdraw,
        ledger.see_a_proposal_through,
        ledger.decide_what_is_superseded,
        ledger.limit_proposals,
    ],
    "hives": [hives.place_projects] * 3 + [hives.cross_hives, homes.lose_store, work_in_the_further_hive],
    "upgrades": [
        homes.change_release,
        homes.change_release,
        agents.write,
        agents.dispatch,
        owner.tune,
        owner.reject_in_vain,
    ],
}
_THEMES_SHARE = 0.35


def theme_of(seed):
    return list(THEMES)[seed % len(THEMES)]


def draw(count, theme, random):
    steps = random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=count)
    return [
        random.choice(THEMES[theme] or [step]) if random.random() < _THEMES_SHARE else step for step in steps
    ]
