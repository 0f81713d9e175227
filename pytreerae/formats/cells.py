"""What programs write in a cell that has no value."""

import re

# From R and pandas. Case matters: "na" is a dialogue act.
_MISSING = "NA <NA> NaN nan NaT N/A"
# A list, and no pattern, since "#WIN!" may be a label.
_ERRORS = {
    "English": "#N/A #VALUE! #REF! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! "
    "#CONNECT! #BUSY! #UNKNOWN! #PYTHON! #EXTERNAL! #TIMEOUT! #GETTING_DATA #ERROR! #Error",
    "Czech": "#NENÍ_K_DISPOZICI #HODNOTA! #ODKAZ! #DĚLENÍ_NULOU! #NÁZEV? #ČÍSLO!",
    "Danish": "#I/T #VÆRDI! #REFERENCE! #DIVISION/0! #NAVN? #NUMMER!",
    "Dutch": "#N/B #WAARDE! #VERW! #DEEL/0! #NAAM? #GETAL! #LEEG! #OVERLOOP!",
    "Finnish": "#PUUTTUU! #ARVO! #VIITTAUS! #JAKO/0! #NIMI? #LUKU! #TYHJÄ!",
    "French": "#VALEUR! #NOM? #NOMBRE! #NUL! #EPARS! #PROPAGATION!",
    "German": "#NV #WERT! #BEZUG! #ZAHL! #ÜBERLAUF! #KALK!",
    "Italian": "#N/D #VALORE! #RIF! #NOME? #NULLO! #ESPANSIONE!",
    "Norwegian": "#VERDI!",
    "Polish": "#N/D! #ARG! #ADR! #DZIEL/0! #NAZWA? #LICZBA! #ZERO!",
    "Portuguese": "#VALOR! #NÚM! #NULO! #DESPEJAR!",
    "Russian": "#Н/Д #ЗНАЧ! #ССЫЛКА! #ДЕЛ/0! #ИМЯ? #ЧИСЛО! #ПУСТО!",
    "Spanish": "#¡VALOR! #¡REF! #¡DIV/0! #¿NOMBRE? #¡NUM! #¡NULO! #¡DESBORDAMIENTO!",
    "Swedish": "#SAKNAS! #VÄRDEFEL! #REFERENS! #NAMN? #OGILTIGT! #SKÄRNING!",
    "Turkish": "#YOK #DEĞER! #BAŞV! #SAYI/0! #AD? #SAYI! #BOŞ!",
}
_MARKS = frozenset(" ".join([_MISSING, *_ERRORS.values()]).split())
# LibreOffice's numbered errors, and a value that did not fit its column.
_OTHER_ERRORS = re.compile(r"(Err|Fehler) ?:5\d\d|#{7,}")


def marks_no_value(cell: str) -> bool:
    """Whether a cell holds the mark of a missing value, or a spreadsheet's error."""
    return cell in _MARKS or _OTHER_ERRORS.fullmatch(cell) is not None
