"""Whether a query asks a question, and which of its words only serve to ask."""

import re
from collections.abc import Iterable

from searchsite.search.query.parser import Occur, Tree
from searchsite.text.analysis.languages import FUNCTION_WORDS, STOP_WORDS
from searchsite.text.analysis.lexicon import is_common_english
from searchsite.text.analysis.tokens import terms_of, words_of

QUESTION_WORDS = {
    "en": "how what whats when where which who whom whose why",
    "de": "wie was wann wo woher wohin warum wieso wer wen wem welche welcher welches welchen wofür womit wieviel",
    "fr": "quand où quel quelle quels quelles pourquoi combien qui quoi",  # "comment" is English too
    "es": "qué cómo cuál cuáles cuándo dónde quién quiénes cuánto cuánta cuántos cuántas",
    "it": "cosa quale quali quando perché quanto quanta quanti quante",
    "pt": "como qual quais quando onde quem quanto quantos quantas",
    "nl": "hoe wat waar wanneer waarom welke hoeveel",
    "sv": "vad hur när varför vilken vilka",
    "da": "hvad hvor hvordan hvornår hvorfor hvilken hvem",
    "no": "hva når",
    "fi": "mikä mitä miten kuinka missä milloin miksi kuka",
    "pl": "jak jaki jaka jakie gdzie kiedy dlaczego czy ile kto",
    "ru": "как что где когда почему зачем кто сколько какой какая какое какие",
    "uk": "як що коли чому хто скільки який яка які",
    "ar": "كيف ما ماذا متى أين لماذا كم هل",
}
OPENING_WORDS = frozenset(" ".join(QUESTION_WORDS.values()).split())
OPENING_VERBS = frozenset("is are was were do does did can could should will would must may has have am".split())
ENGLISH_WORDS = frozenset(f"{FUNCTION_WORDS['en']} {QUESTION_WORDS['en']}".split())
FOREIGN_WORDS = (STOP_WORDS | OPENING_WORDS) - ENGLISH_WORDS
# Languages that ask in the middle of a sentence, or at its end.
ASKS_ANYWHERE = re.compile(
    "什[么麼](?:时候|時候)?|怎么|怎麼|如何|多少|多久|哪|谁|誰|是否|[吗嗎]$|(?:です|ます)か$|어떻게|무엇|언제|어디|อะไร|อย่างไร|เท่าไร|ที่ไหน"
    "|क्या|कैसे|कब |कहाँ|कितन|bao nhiêu|thế nào|là gì|ở đâu|nasıl|nedir|nerede"
)
HOW_MUCH = re.compile(r"(?:(?<=\bhow )|(?<=\bwie ))(?:many|much|often|viele?|oft)\b", re.IGNORECASE)
QUESTION_MARK = re.compile(r"^¿|\w\)?[?？؟]+ |[?？؟]$")
FEWEST_WORDS, FEWEST_AFTER_A_VERB = 3, 4


def is_question(tree: Tree) -> bool:
    """By its form alone. A first word in capitals is a keyword, as in WHERE clause syntax."""
    typed = tree.words
    if tree.length < FEWEST_WORDS or not (words := words_of(typed)):
        return False
    if QUESTION_MARK.search(typed) or ASKS_ANYWHERE.search(typed):
        return True
    if typed.split()[0].isupper() and len(words[0]) > 1:
        return False
    opening = words[: 1 + (words[0] in STOP_WORDS)]  # in which version
    return not OPENING_WORDS.isdisjoint(opening) or (words[0] in OPENING_VERBS and len(words) >= FEWEST_AFTER_A_VERB)


def asking_terms(tree: Tree) -> set[str]:
    """Those that a question has and its answer lacks."""
    asking = [word for word in words_of(tree.words) if word in OPENING_WORDS]
    return set(terms_of(" ".join([*asking, *ASKS_ANYWHERE.findall(tree.words), *HOW_MUCH.findall(tree.words)])))


def is_english(tree: Tree) -> bool:
    """By its script and its small words. A query with none of those passes."""
    words = words_of(tree.words)
    foreign = sum(word in FOREIGN_WORDS or not word.isascii() for word in words)
    return not foreign or foreign < sum(word in ENGLISH_WORDS for word in words)


def worth_looking_for(missed: Iterable[str], tree: Tree) -> list[str]:
    """Of the words that no page has, those that are worth a crawl or a mention. A sentence's filler is not."""
    words = words_of(tree.words)
    typed = " ".join(words)
    kept = [word for word in missed if " ".join(words_of(word)) in typed and (word not in STOP_WORDS or word == typed)]
    is_sentence = is_question(tree) or (len(words) >= FEWEST_AFTER_A_VERB and not STOP_WORDS.isdisjoint(words))
    if not kept or not is_sentence:
        return kept
    if not is_english(tree) and 2 * len(kept) >= len(set(words) - STOP_WORDS):
        return []  # it is in another language than the pages
    insisted_on = words_of(" ".join(text.text for text in tree.texts if text.occur is Occur.MUST))
    return [word for word in kept if word in insisted_on or not (word in OPENING_WORDS or is_common_english(word))]
