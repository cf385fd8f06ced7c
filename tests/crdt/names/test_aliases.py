from fuzz import checks
from hivenode.crdt.names.aliases import aliases_in


def main_names(world, name, space="entity"):
    return {aliases_in(home.read().views, space).main_name(name) for home in world.homes}


def test_concurrent_aliases_agree_on_one_until_another_follows_both(world, a1, a2, b1):
    targets = {a1.alias("pg", "database").position: "database", b1.alias("pg", "db").position: "db"}
    world.share()
    assert main_names(world, "pg") == {targets[max(targets)]}
    a2.alias("pg", None)
    world.share()
    assert main_names(world, "pg") == {"pg"}
    checks.check_order_is_irrelevant(world, a1)


def test_a_loop_of_concurrent_aliases_has_one_main_name(world, a1, b1):
    a1.alias("pg", "db")
    b1.alias("db", "pg")
    world.share()
    assert main_names(world, "pg") == main_names(world, "db") == {"db"}


def test_entities_and_projects_have_their_own_aliases(world, a1):
    a1.alias("app", "shop", space="project")
    world.share()
    assert (main_names(world, "app", "project"), main_names(world, "app")) == ({"shop"}, {"app"})


def test_erasing_an_alias_brings_back_the_one_before_it(world, a1):
    a1.alias("pg", "db")
    world.erase(a1, entries=[a1.alias("pg", "hunter2")])
    world.share()
    assert main_names(world, "pg") == {"db"}
