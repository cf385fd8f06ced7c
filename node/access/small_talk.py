"""Tells greetings, thanks and acknowledgements from statements.

A text is small talk if it has a phrase that only conversation uses, and no word outside a short list. So one
word of substance anywhere, such as a number or the name of a thing, makes it a statement.
"""

import re


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


def _either(phrases: str) -> str:
    """A pattern for any of some phrases, in which `_` stands for a space. The longest is tried first."""
    return "|".join(each.replace("_", " ") for each in sorted(phrases.split(), key=len, reverse=True))


# One word after these may be the name of whoever is addressed.
_ADDRESSING = _either("""
    hi+ hello+ hey+ hiya howdy yo greetings dear good_morning good_afternoon good_evening good_night morning
    thanks thank_you thx ty cheers bye goodbye well_done good_job great_job nice_work great_work welcome_back
    hallo guten_morgen guten_tag danke vielen_dank bonjour bonsoir salut merci merci_beaucoup hola gracias
    muchas_gracias buenos_días buenas_tardes buenas_noches olá oi obrigad[oa] bom_dia boa_tarde ciao grazie
    buongiorno bedankt goedemorgen привет здравствуйте спасибо добрый_день доброе_утро
""")
_REPLYING = _either(r"""
    ok+ okay k+ alright sure yes yep yeah yup nope great perfect awesome excellent cool nice brilliant
    wonderful fantastic amazing sweet lovely understood noted agreed acknowledged roger gotcha got_it lgtm
    sounds? looks_good looks_great makes_sense will_do on_it no_problem no_worries never_?mind welcome sorry
    apologies oops my_bad please lol ha(?:ha)+ hm+ wow ah oh appreciated? see_you talk_soon talk_to_you
    take_care how_are_you how's_it_going what's_up hope let_me_know happy_to glad go_ahead carry_on
    keep_going that_worked that_works it_worked it_works works_for_me that_did that_helps that_fixed
    all_good you're_right you_are_right absolutely certainly of_course good_catch good_point good_idea
    good_luck fair_enough one_moment one_sec hold_on hang_on can_i_help my_pleasure well_done tschüss
    alles_klar d'accord parfait vale perfecto de_acuerdo хорошо отлично понятно no(?!_\w)
    have_a_(?:good|great|nice|lovely) glad_i ready_to_help let_me_(?:take|check|see|look) good_to_know
    (?:a|quick)_question
""")
_FILLERS = _words("""
    a about again ahead all am an and any anything are as at awesome back be been better bit bunch but can
    catch charm check chat clarifying continue day did do doing done else enough evening ever everybody
    everyone everything exactly explaining explanation fine fixed folks for friend from get go going good
    got guys had has have having hear heads help helped helpful helping helps here how i i'd i'll i'm i've
    idea if indeed info is it it's just know later let let's letting like look looking looks lot makes many
    mate me meet million moment more much my need needed next nice night now of on one perfectly plan point
    proceed question questions quick quickly ready really reply response right second see sense so soon
    super take team that that's the then there thing think this time tip to today tomorrow ton too totally
    trick try up update very wanted was we week weekend well were what will with work worked working works
    would y'all you you're you've your assist confusion mistake further other zusammen schön dir dank für
    die hilfe das hat funktioniert geklappt sehr gut wie geht es geht's ihr euch à tous tout le monde ça
    marche va comment pour votre aide très bien todos por la tu ayuda ya funciona funcionó cómo estás qué
    tal equipo muito pela ajuda tudo bem mille tutti большое всем за помощь всё все работает как дела
    checking in turnaround talk move could pointing out no fast
""")
# Scripts without spaces, and Korean, whose endings join the word.
_UNSPACED = _either("""
    你好 您好 大家好 早上好 下午好 晚上好 早安 晚安 谢谢 謝謝 多谢 感谢 好的 收到 明白了 知道了
    没问题 辛苦了 再见 太好了 不客气
    こんにちは こんばんは おはよう ありがとう お疲れ様 お疲れさま おつかれさま よろしく
    了解 承知 わかりました 分かりました 助かりました
    안녕하세요 감사합니다 고맙습니다 고마워요 알겠습니다 수고하셨습니다 좋은_아침입니다
""")
_UNSPACED_FILLERS = _either("""
    你 您 们 大家 的 帮助 非常 十分 了 啊 呀 啦 吗 我 可以
    ございます ございました お願いします お願いいたします しました いたしました です
    でした どうも 本当に 皆さん みなさん はい
    네 정말 여러분 모두
""")

_PHRASE = re.compile(rf"\b(?:{_ADDRESSING}|{_REPLYING})\b|{_UNSPACED}")
_ADDRESSEE = re.compile(rf"\b((?:{_ADDRESSING}),?) @?([^\W\d_]+)(?=$|[,.!?:](?:\s|$))")
_UNSPACED_FILLER = re.compile(_UNSPACED_FILLERS)
_WORD = re.compile(r"\w+(?:'\w+)?")


def is_small_talk(text: str) -> bool:
    text = text.casefold()
    if not re.search(r"[^\W_]", text):
        return True
    rest, phrases = _PHRASE.subn(" ", _ADDRESSEE.sub(_without_name, text))
    return bool(phrases) and _FILLERS.issuperset(_WORD.findall(_UNSPACED_FILLER.sub(" ", rest)))


def _without_name(found: re.Match[str]) -> str:
    return found[0] if _PHRASE.fullmatch(found[0]) else found[1]
