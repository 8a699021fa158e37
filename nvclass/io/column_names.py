"""What a column's name says about its role."""

import re
import unicodedata
from functools import lru_cache

# Names are compared as lower-case words without accents: `Échantillon_No.` is `echantillon no`.
_EVENT = "event|ev(?=id)|quake|earthquake|ereignis|evento|evenement|seisme|sismo|olay|deprem|событи[еия]|事件"
_SAMPLE = (
    "sample|specimen|subject|subj|patient|participant|individual|person|animal|donor|speaker|volunteer|mouse"
    "|rat|probe|proben|proband|patienten|echantillon|sujet|individu|muestra|sujeto|paciente|individuo|amostra"
    "|campione|paziente|soggetto|monster|proefpersoon|probka|pacjent|pacient|vzorek|nayte|prøve|numune"
    "|hasta|образец|образца|проба|пробы|пациента?|испытуемыи|样品|样本|患者|受试者|試料|検体|被験者"
)
_NUMBER = "id|no|nr|num|number|nummer|numero|#|номер|编号|番号|号"
_IDENTIFIER = re.compile(
    r"(?i:id|uid|uuid|identifier|evid|#|№|unnamed: \d+|\.\.\.1|row[_ .]?names?|id[_ .].+|.+[_ .-]id)"
    r"|.*[a-z]I[dD]"
)
_SERIAL = re.compile(r"(.+ )?(no|nr|#)|index|idx|row|name|sample|case|record|event|obs|номер")
_BOOKKEEPING = r"file|fold|is (train|test)|(replicate|rep|repeat|repetition)( ?(no|nr|number|#))?"
_REMARKS = r"(remark|comment|note|description)s?|примечани[ея]|bemerkung(en)?"
_DATES = r"date|datetime|timestamp|datum|дата"


def _thing(nouns: str) -> str:
    return rf"(?:(?:{_NUMBER}) ?(?:de |del |da |d )?)?(?:{nouns})(?: ?(?:{_NUMBER}|name|code))?"


_WORD = re.compile(r"[^\W_]+|#")
_MEANING = re.compile(
    f"(?P<event>{_thing(_EVENT)})|(?P<sample>{_thing(_SAMPLE)})|(?P<bookkeeping>{_BOOKKEEPING})"
    f"|(?P<remarks>{_REMARKS})|(?P<date>{_DATES})"
)
_BARE_THING = re.compile(f"(?:{_EVENT}|{_SAMPLE})(?: ?name| ?code)?")


def words(name: str) -> str:
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name.replace("°", "o"))
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(_WORD.findall(name.lower()))


@lru_cache(2**17)
def meaning(name: str) -> str | None:
    """One of event, sample, bookkeeping, remarks and date, which a spreadsheet may store as a number."""
    match = _MEANING.fullmatch(words(name))
    return match.lastgroup if match else None


def thing(name: str) -> str | None:
    """The unit, event or sample, for names such as `evid`, `Patient` and `Sample No.`."""
    return unit if (unit := meaning(name)) in ("event", "sample") else None


def is_numbered_thing(name: str) -> bool:
    """`event_id` always names events. A bare `event` may be an outcome, and `sample` a kind of tissue."""
    return bool(thing(name)) and not _BARE_THING.fullmatch(words(name))


@lru_cache(2**17)
def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) or is_numbered_thing(name)


def is_serial(name: str) -> bool:
    """These name the rows only if no value repeats: `index` or `NO` may be a measurement."""
    return bool(_SERIAL.fullmatch(words(name)))
