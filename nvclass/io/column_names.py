"""What a column's name says about its role."""

import re
import unicodedata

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
_BOOKKEEPING = re.compile(r"file|fold|is (train|test)|(replicate|rep|repeat|repetition)( ?(no|nr|number|#))?")
_REMARKS = re.compile(r"(remark|comment|note|description)s?|примечани[ея]|bemerkung(en)?")
_DATES = re.compile(r"date|datetime|timestamp|datum|дата")


def words(name: str) -> str:
    letters = (
        c for c in unicodedata.normalize("NFKD", name.replace("°", "o")) if not unicodedata.combining(c)
    )
    return " ".join(re.findall(r"[^\W_]+|#", "".join(letters).lower()))


def _thing(nouns: str) -> re.Pattern[str]:
    return re.compile(rf"(?:({_NUMBER}) ?(?:de |del |da |d )?)?(?:{nouns})(?: ?({_NUMBER})| ?name| ?code)?")


_THINGS = {"event": _thing(_EVENT), "sample": _thing(_SAMPLE)}


def thing(name: str) -> str | None:
    """The unit, event or sample, for names such as `evid`, `Patient` and `Sample No.`."""
    return next((unit for unit, pattern in _THINGS.items() if pattern.fullmatch(words(name))), None)


def is_numbered_thing(name: str) -> bool:
    """`event_id` always names events. A bare `event` may be an outcome, and `sample` a kind of tissue."""
    matches = (pattern.fullmatch(words(name)) for pattern in _THINGS.values())
    return any(match and match.lastindex for match in matches)


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) or is_numbered_thing(name)


def is_serial(name: str) -> bool:
    """These name the rows only if no value repeats: `index` or `NO` may be a measurement."""
    return bool(_SERIAL.fullmatch(words(name)))


def is_bookkeeping(name: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(words(name)))


def is_remarks(name: str) -> bool:
    return bool(_REMARKS.fullmatch(words(name)))


def is_date(name: str) -> bool:
    """A spreadsheet may store dates as numbers."""
    return bool(_DATES.fullmatch(words(name)))
