"""What the analyser and the query planner know about English."""

from whoosh.analysis import STOP_WORDS as _WHOOSH_STOP_WORDS


def _words(text: str) -> list[str]:
    return text.split()


STOP_WORDS = _WHOOSH_STOP_WORDS | frozenset(
    _words(
        """
        what which who whom whose where why how do does did was were am been being has had would should
        could i me my our he him his she her its they them their there these those about into but so than
        then any some
        """
    )
)

# Forms that a stemmer cannot join to their word.
IRREGULAR = {
    form: word
    for word, *forms in (
        group.split("/")
        for group in _words(
            """
            add/added/adding
            begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught
            child/children choose/chose/chosen come/came draw/drew/drawn drive/drove/driven eat/ate/eaten
            fall/fell/fallen feel/felt find/found forget/forgot/forgotten freeze/froze/frozen get/got/gotten
            give/gave/given go/went/gone/goes grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held
            index/indices keep/kept know/knew/known lose/lost make/made mean/meant meet/met pay/paid
            person/people rebuild/rebuilt rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold
            send/sent show/shown speak/spoke/spoken spend/spent steal/stole/stolen take/took/taken
            teach/taught tell/told think/thought throw/threw/thrown win/won write/wrote/written
            """
        )
    )
    for form in forms
}

# These say little about a question's topic, so they count only when it has no other word.
FRAME_WORDS = _words(
    """
    use choose pick decide get go make need want know think say tell kind sort type thing something anything
    way many much often long also just really please still ever happen mention exactly currently usually
    """
)
