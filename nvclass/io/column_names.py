"""What a column's name says about its role."""

import re
import unicodedata
from functools import lru_cache

# Names are compared in lower case, without accents, spaces or punctuation.
_NAMES = {
    "event": "event evid quake earthquake ereignis evento evenement seisme sismo olay deprem "
    "событие события 事件",
    "sample": "sample specimen subject subj patient participant individual person animal donor speaker "
    "volunteer mouse rat probe proben proband patienten echantillon sujet individu muestra sujeto paciente "
    "individuo amostra campione paziente soggetto monster proefpersoon probka pacjent pacient vzorek nayte "
    "prøve numune hasta образец образца проба пробы пациент пациента испытуемыи "
    "样品 样本 患者 受试者 試料 検体 被験者",
    "bookkeeping": "file fold istrain istest",
    "replicate": "replicate rep repeat repetition",
    "remarks": "remark remarks comment comments note notes description descriptions примечание примечания "
    "bemerkung bemerkungen",
    "date": "date datetime timestamp datum дата",
}
_MEANINGS = {name: meaning for meaning, names in _NAMES.items() for name in names.split()}
_NUMBERS = ("id", "no", "nr", "num", "number", "nummer", "numero", "#", "номер", "编号", "番号", "号")
_BEFORE = tuple(number + link for number in _NUMBERS for link in ("", "de", "del", "da", "d"))
_AFTER = (*_NUMBERS, "name", "code")
_WORD = re.compile(r"[^\W_]+|#")
_IDENTIFIER = re.compile(
    r"(?i:id|uid|uuid|identifier|evid|#|№|unnamed: \d+|\.\.\.1|row[_ .]?names?|id[_ .].+|.+[_ .-]id)"
    r"|.*[a-z]I[dD]"
)
_SERIAL = re.compile(r"(.+ )?(no|nr|#)|index|idx|row|name|sample|case|record|event|obs|номер")


def words(name: str) -> str:
    if not name.isascii():
        letters = unicodedata.normalize("NFKD", name.replace("°", "o"))
        name = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(_WORD.findall(name.lower()))


@lru_cache(2**17)
def meaning(name: str) -> str | None:
    """One of event, sample, bookkeeping, remarks and date, which a spreadsheet may store as a number."""
    joined = words(name).replace(" ", "")
    found = _MEANINGS.get(joined)
    if found is None and (joined.endswith(_AFTER) or joined.startswith(_NUMBERS)):
        nouns = [*map(joined.removesuffix, _AFTER), *map(joined.removeprefix, _BEFORE)]
        found = next(
            (kind for kind in map(_MEANINGS.get, nouns) if kind in ("event", "sample", "replicate")), None
        )
    return "bookkeeping" if found == "replicate" else found


def thing(name: str) -> str | None:
    """The unit, event or sample, for names such as `evid`, `Patient` and `Sample No.`."""
    return unit if (unit := meaning(name)) in ("event", "sample") else None


def is_numbered_thing(name: str) -> bool:
    """`event_id` always names events. A bare `event` may be an outcome, and `sample` a kind of tissue."""
    if not thing(name):
        return False
    joined = words(name).replace(" ", "")
    return joined == "evid" or not (joined in _MEANINGS or joined.endswith(("name", "code")))


@lru_cache(2**17)
def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(name)) or is_numbered_thing(name)


def is_serial(name: str) -> bool:
    """These name the rows only if no value repeats: `index` or `NO` may be a measurement."""
    return bool(_SERIAL.fullmatch(words(name)))
