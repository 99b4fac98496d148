"""A message without its greeting and its sign-off, which say who wrote to whom and nothing else.

Names differ from text to text, so no count of what a list repeats can find them. They are known by
the set phrases that they follow, in English, Chinese and the larger languages of western Europe.
"""

import re

_HELLO = (
    "hi|hiya|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern"
    "|hallo|guten (?:tag|morgen)|sehr geehrte[rs]?|liebe[rs]?|bonjour|bonsoir|hola|estimad[oa]s?"
    "|buen[oa]s (?:días|tardes)|olá|bom dia|boa tarde|prezad[oa]s?|buongiorno|salve|goedemorgen"
)
_READERS = (
    r"team|all|every(?:one|body)|there|guys|folks|colleagues|sirs?|madam|\w*desk|support|services?"
    "|department|herren|zusammen|tous|équipe|equipo|todos|equipe|tutti"
)
_FAREWELL = (
    r"(?:thanks?(?: you)?,? (?:and|&) |with )?(?:(?:very|my) )?(?:kind|best|warm)(?:est)? regards"
    r"|thanks? (?:and|&) regards|yours (?:sincerely|faithfully|truly)|sincerely yours"
    r"|(?:mit )?(?:freundliche|viele|beste|liebe)n? grü(?:ß|ss)en?|(?:bien )?cordialement"
    "|atentamente|atenciosamente|(?:cordiali|distinti) saluti|met vriendelijke groet(?:en)?"
)
_THANKS = (
    "(?:many )?thank(?:s| you)(?: (?:a lot|so much|very much|again|in advance))?"
    r"(?: for (?:your|the|any) (?:help|time|support|assistance))?(?: in advance)?|thx|cheers"
    "|regards|rgds|all the best|best wishes|sincerely|much appreciated|gruß|danke|vielen dank"
    r"|merci(?: beaucoup| d'avance)?|(?:muchas )?gracias|(?:un )?saludos?|obrigad[oa]|grazie"
)
_PERSON = r"[A-ZÀ-ÞĀ-Ž][^\W\d]*+(?:['\u2019-]\w++)?"
_TITLE = r"(?:(?:Mrs?|Ms|Dr|Prof|Herr|Frau)\.? )?+"
_PERSONS = rf"{_TITLE}{_PERSON}(?: {_PERSON})?"
_BREAK = r" *+(?:[,.!:;\n]|- )\s*+"

# The addressee must be plain from its words or its place: "Hello Kitty bag, pink" greets nobody.
_GREETING = re.compile(
    rf"(?:^|(?<=\s)(?=[A-Z]))(?i:(?:{_HELLO})(?:,? (?:[\w/-]+ ){{0,3}}(?:{_READERS}))?){_BREAK}"
    rf"|^(?i:{_HELLO}) {_PERSONS}\W?\n\s*"
    rf"|^(?i:{_HELLO}) (?:(?<=ear ){_PERSONS}|{_TITLE}\w+){_BREAK}(?=.*\s[a-z])"
    r"|^(?:\w{0,10}[你您]们?好|大家好|尊敬的\w{1,12})[,!:，！：。\s]+"
)
_PLEASANTRY = re.compile(
    r"(?i:(?:i )?(?:hope|trust) (?:you|this|all|every)[^.!?,\n]{0,40}\b(?:well|fine|good|day|week)"
    rf"|how are you(?: today| doing)?)(?:{_BREAK}|\?\s*)"
    rf"|(?i:my name is|this is|i am|i'm) {_PERSON} {_PERSON}(?: from(?: \w+){{1,3}})?{_BREAK}"
)

# A signature has names, titles, numbers and addresses, and none of a sentence's small words.
_PART = r"(?:(?:of|and|de|van|von|der) )?(?>[^\sa-zß-ÿ]\S*+|\S+[@.]\w\S*+)"
_SIGNATURE = rf"{_PERSON}\S*+(?:\s++{_PART}){{0,40}}(?= *+$|(?<=\.)\s)"
# The more other uses a closing word has, as in "12, Best Street", the plainer its place must be.
_CLOSING = (
    rf"(?<=\S)\s++(?i:{_FAREWELL})\b|(?:,|(?<=[.!?])|(?<=\S) *+\n)\s*+(?i:{_THANKS})\b"
    r"|(?:(?<=\w\w[.!?])|(?<=\S) *+\n)\s*+(?i:best|br|yours)(?=[,\n])|\n-- ?(?=\n)"
)
_FOOTER = (
    r"(?:sent from (?:my|mail for|outlook for)|get outlook for)(?: \w+){1,3}\.?$"
    r"|(?:confidentiality notice|disclaimer|the (?:information|contents?) (?:in|of|contained in)"
    r" this|this) ?(?:e-?mail|message|:)[^.!?]{0,120}\b(?:confidential|privileged)\b(?s:.*)"
)
_SIGN_OFF = (
    rf"(?:{_CLOSING})(?:[,.!\s-]++%s|[,.!:)\s]*+\Z)|(?<=[.!?\n]) *+(?i:{_FOOTER})"
    rf"|(?<=\S)\s++(?i:{_FAREWELL})[,\s]++[^.!?\n]{{1,120}}\.?\Z"
    r"|(?:[,，\s]|(?<=[.!?。！？]))(?:非常)?(?:谢谢|多谢|感谢|此致\s*敬礼|祝好)[你您啦了]?"
    r"(?:[,!，！。\s]++\w{0,3}|\W*+)\Z"
)
_MOST_SIGN_OFFS = 4
_WITH_CASE = re.compile(_SIGN_OFF % _SIGNATURE, re.MULTILINE)
# Where all letters have one case, only its shortness shows a name.
_CASELESS = re.compile(_SIGN_OFF % r"(?!(?i:to|for) )\w++(?: [\w'-]++)?\.?\Z", re.MULTILINE)


def without_courtesies(text: str) -> str:
    """Leave out a text's greeting, sign-off, signature and footer, unless no word would be left."""
    sign_off = _CASELESS if text.islower() or text.isupper() else _WITH_CASE
    rest = text
    for _ in range(_MOST_SIGN_OFFS):
        rest, count = sign_off.subn("", rest)
        if not count:
            break
    if found := _GREETING.search(rest):
        end = found.end()
        while more := _PLEASANTRY.match(rest, end) or _GREETING.match(rest, end):
            end = more.end()
        rest = rest[: found.start()] + rest[end:]
    return rest.strip() if rest != text and re.search(r"\w", rest) else text
