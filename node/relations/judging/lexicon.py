"""What the judge knows about English. The lists are model-written, and general to the software trade."""

from collections import defaultdict

from hivenode.node.text.analyser import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, text.split()))


def _pairs(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(phrase.split()) for phrase in text.split(","))


def _groups(text: str) -> dict[str, frozenset[str]]:
    """For each word, the other words of its groups. A group is written `one/other/another`."""
    found: dict[str, set[str]] = defaultdict(set)
    for group in text.split():
        members = set(map(stem, group.split("/")))
        for member in members:
            found[member] |= members - {member}
    return {word: frozenset(others) for word, others in found.items()}


def _sides(text: str) -> dict[str, frozenset[str]]:
    """For each word, the words on the other sides of its groups. A group is written `big/large:small`."""
    found: dict[str, set[str]] = defaultdict(set)
    for group in text.split():
        sides = [set(map(stem, side.split("/"))) for side in group.split(":")]
        for side in sides:
            for word in side:
                found[word] |= set().union(*sides) - side
    return {word: frozenset(others) for word, others in found.items()}


AUXILIARIES = _words(
    """
    is are was were be been being am has have had having do does did get gets got must should shall will
    would can could may might ought
    """
)
PREPOSITIONS = _words(
    "in on at to from for of by with into onto as via through against about per within than"
)
# A negation reaches no further than the next of these words.
CLAUSE_OPENERS = _words(
    "and but or so because since unless until if when whenever while once otherwise which whereas though then"
)
ARTICLES = _words("a an the our its their your my this that these those")
FUNCTION_WORDS = (
    AUXILIARIES
    | PREPOSITIONS
    | CLAUSE_OPENERS
    | ARTICLES
    | _words(
        """
        we us you i it they them he she his her there here who what where how itself yourself themselves
        also just very really actually simply please too any each every all both such either ever still
        now currently anymore between plus e.g i.e else
        """
    )
)
# These words carry grammar more than content, so one that has no counterpart means little.
LIGHT_WORDS = _stems(
    """
    use need want like make go come take put keep set run work happen mean give always only thing way
    anything something everything one over under live sit require long done whole own other up out store
    cause let provide perform handle contain consist comprise split configure maintain rely involve
    apply serve exist occur belong remain stay ensure sure expect insist preference manage carry reach
    """
)

# Two words that mean what one does.
PHRASAL_VERBS = {
    (verb, particle): word
    for verbs, particle, word in (
        ("give gave given giving", "up", "abandon"),
        ("turn turns turned switch switched", "off", "disable"),
        ("turn turns turned switch switched", "on", "enable"),
        ("leave leaves left", "out", "exclude"),
        ("throw throws threw thrown", "away", "discard"),
        ("rip ripped take taken", "out", "remove"),
        ("go goes went", "out", "send"),
        ("back backed", "out", "revert"),
        ("kick kicks kicked", "off", "start"),
        ("look looks", "after", "manage"),
        ("ahead", "of", "before"),
        ("prior", "to", "before"),
        ("whole", "number", "integer"),
        ("rule ruled", "out", "reject"),
        ("fall falls fell", "over", "crash"),
        ("right straight", "away", "immediately"),
    )
    for verb in verbs.split()
}

# Ways to bound a number that mean what one word does.
BOUNDS = {
    tuple(phrase.split()): word
    for word, phrases in (
        ("maximum", "at most, up to, no more than, no larger than, no longer than"),
        ("minimum", "at least, no less than, no fewer than"),
    )
    for phrase in phrases.split(", ")
}

# "Warnings do not fail the build" denies the whole clause, and "tabs, not spaces" only what follows.
CLAUSE_NEGATORS = _words(
    """
    not never cannot no none nobody nothing neither nor dont doesnt didnt cant wont isnt arent shouldnt
    nicht kein keine pas não niet nunca не 不 没
    """
)
PHRASE_NEGATORS = _words("without except")
DENYING_WORDS = _stems(
    """
    forbid forbidden ban prohibit disallow disable avoid abandon deprecated off-limits optional unnecessary
    unsupported unavailable impossible
    """
)
# A rewording may use one of these where the original has a "not", as in "keep secrets out of the logs".
NEGATIVE_WORDS = _stems(
    """
    out drop remove exclude omit skip ignore fail break stop prevent block reject refuse deny lack miss
    mistake wrong bad useless pointless gave give only separate immutable free away replace retire scrap
    ditch reserve
    """
)
# A statement that has these tells of trouble or warns. One with the next sort says that all is well.
TROUBLE_WORDS = _stems(
    """
    fail failure break broken crash hang stall stuck leak corrupt lose loss slow flaky unreliable unstable
    bug error wrong bad mistake useless pointless abandon revert shelve quit drop remove scrap ditch gave
    bust kill starve exhaust block overflow wreck mess trouble problem miss ignore hide swallow stale
    duplicate race deadlock timeout refuse reject clobber overwrite wipe mismatch painful outage dead die
    choke clip truncate disappear vanish collapse lock junk garble desync misread
    """
)
ALL_CLEAR_WORDS = _words("fine safe safely harmless okay ok fixed resolved solved freely enough perfectly")
GIVING_UP_WORDS = _stems(
    "abandon revert scrap ditch gave tried trial bust mistake dropped retire shelve quit"
)
# A writer adds one of these to stress how things differ from what the reader expects.
INSISTING_WORDS = _words(
    """
    only single any whatever own still exclusively alone entirely fully directly itself ourselves themselves
    yourself everywhere plain ordinary all too either
    """
)
# What follows the next "to", "over" or "than" is turned down.
PREFERRING_WORDS = _words("prefer prefers preferred favour favours favor favors rather better")
# After a negation, these turn it into a requirement: "do not merge until CI passes".
CONDITIONS_OF_DENIAL = _words("until unless without before")
CONDITIONS = _words("if unless when whenever while until except once only during provided")
# Small words that change what a statement says when one takes the place of another.
OPPOSITE_SMALL_WORDS = _sides(
    """
    and/both:or/either must/should/shall/always:may/can/could is/are:was/were:will in:out on:off
    to/into:from if/when:unless for:against since:until
    """
)
NEGATING_PREFIXES = ("un", "non", "non-", "in", "im", "dis", "de", "ir", "no-")

# A word on one side of a group is the opposite of, or an alternative to, a word on any other side.
OPPOSITES = _sides(
    """
    allow/permit/accept/enable/grant:forbid/forbidden/ban/prohibit/disallow/reject/deny/refuse/disable/block
    require/mandatory/compulsory:optional before/earlier:after/later/afterwards first:last
    above/over/exceed/more/larger/greater/higher/longer:below/under/less/fewer/smaller/lower/shorter
    maximum/max/most:minimum/min/least increase/raise/grow:decrease/reduce/lower/shrink
    include:exclude/omit/skip start/begin:stop/end/finish open:close add:remove/drop/delete
    keep/retain/preserve:delete/discard/drop/strip pass/succeed/success:fail/failure true:false up:down
    positive:negative public:private/internal internal:external inside:outside read:write upload:download
    import:export input:output push:pull send:receive request:response encrypt:decrypt/plaintext
    encode:decode ascending:descending oldest:newest old:new fast/quick:slow faster/quicker:slower
    automatic/automatically/automated:manual/manually/hand eager/eagerly:lazy/lazily
    synchronous/synchronously/sync:asynchronous/asynchronously/async
    parallel/concurrently:serial/serially/sequentially client:server frontend:backend
    local/locally:remote/remotely/global/globally absolute:relative left:right uppercase:lowercase
    light:dark tabs:spaces single:double/multiple/several same/identical:different/separate
    shared:dedicated/separate static/statically:dynamic/dynamically soft:hard big/large:small high:low
    long/verbose/detailed:short/brief/terse/concise safe:dangerous stable/reliable:flaky/broken
    primary:replica/secondary inclusive:exclusive inbound/incoming:outbound/outgoing upstream:downstream
    upgrade:downgrade show/visible:hide major:minor:patch like/love:dislike/hate better/best:worse/worst
    cheap:expensive online:offline top:bottom hourly:daily/nightly:weekly:monthly:quarterly:yearly/annually
    morning:afternoon:evening/night weekday:weekend always:sometimes/rarely/usually producer:consumer
    gross:net horizontal:vertical monday:tuesday:wednesday:thursday:friday:saturday:sunday
    north:south:east:west immutable:overwrite/edit/modify american:british radians:degrees
    """
)
# Two statements about different ones of these are about different things.
SETTINGS = _sides(
    """
    production/prod:staging:development/dev/local/locally:ci:sandbox:preview:qa
    ios/iphone:android:web:desktop linux:macos/mac:windows frontend:backend debug:release
    free:paid/premium/pro:enterprise eu/europe:us
    """
)
# These words narrow or weaken a statement, so adding or dropping one changes what it says.
HEDGES = _stems(
    """
    sometimes usually often rarely seldom mostly occasionally maybe perhaps probably possibly might seems
    apparently formerly previously temporarily allegedly supposedly reportedly planned almost hardly barely
    """
)
PERMITTING_WORDS = _words("may can could might allowed allows permitted fine")
UNCERTAIN_VERBS = _words("will would may might could")
# With one of these, a statement says that things were once otherwise.
CHANGE_WORDS = _words(
    """
    now anymore nowadays moved switched migrated replaced raised lowered increased reduced bumped upgraded
    doubled halved gone ported rewritten scaled widened extended shortened relaxed tightened lifted downgraded
    """
)
CHANGE_PHRASES = _pairs(
    """
    no longer, was removed, been removed, were removed, was deleted, been deleted, were deleted, went up,
    went down, taken over, any more, any longer, was changed, been changed, is retired, was retired,
    been retired, we stopped, was renamed, been renamed, was cut, going forward, these days
    """
)
# These often come with a change, but also in a statement of how things have always been.
CHANGE_HINTS = _words("again instead since too dropped stopped retired changed itself themselves stays")
# A number after one of these words says which thing is meant, as in "ticket 41".
NUMBERED_THINGS = _words(
    """
    ticket issue pr mr bug task story incident case order invoice service step phase stage item job build
    run test shard host worker server machine sprint chapter page line row room customer user tenant rule
    fact note memory entry record number request migration experiment attempt batch module team commit
    """
)
# A text that opens with one of these reports something that happened once, and another such text adds to it.
LOGGED_EVENTS = _words("fixed released added merged closed shipped reviewed tested wrote ran finished")
# These are closer than the thesaurus's groups, because they are taken to be one word.
SYNONYMS = _groups(
    """
    need/require/must new/fresh big/large/huge small/tiny delete/remove/erase/purge drop/discard
    abandon/drop/scrap/ditch/shelve main/primary keep/retain/retention/store/hold/save/persist
    live/store/keep/sit/locate/reside start/begin/launch stop/halt/end run/execute check/verify/validate
    allow/permit reject/refuse/deny forbid/ban/prohibit/disallow prefer/like/want/favour/favor fail/break
    error/failure fast/quick create/generate/make/produce change/modify/alter/edit fetch/retrieve/load
    send/deliver/post/publish limit/cap/maximum/max cancel/abort/kill/terminate fix/repair
    deploy/ship/release/roll show/display/render pin/lock/fix define/declare/specify/set db/database
    k8s/kubernetes js/javascript ts/typescript postgres/postgresql/pg env/environment app/application
    dep/dependency lib/library doc/documentation dir/directory/folder dev/development prod/production
    repo/repository config/configuration/setting auth/authentication id/identifier cert/certificate
    min/minimum msg/message pkg/package server/host/machine/box
    above/over/exceed/more/larger/bigger/greater/beyond below/under/less/fewer/smaller
    short/brief/concise/terse arg/argument var/variable temp/temporary/tmp req/request param/parameter
    func/function spec/specification admin/administrator stat/statistic info/information dupe/duplicate
    exclude/omit/skip get/obtain choose/pick/select try/attempt tell/inform/notify answer/reply/response
    char/character integer/int write/author jdk/java uk/british bug/defect
    last/final/latest ask/consult under/younger over/older leave/let
    """
)
# The commonest words of other languages that are written in the Latin alphabet, and that English lacks.
FOREIGN_WORDS = _words(
    """
    der das und ist nicht wird werden auf mit ein eine kein keine le les est sont pas une des dans sur avec
    ne el los las es una por para en del que il di che della sono não uma com het een niet van zijn och inte
    är ikke og nie się jest ei bir ve değil yang tidak
    """
)
