"""A message without its greeting and its sign-off, which say who wrote to whom and nothing else.

Names differ from text to text, so no count of what a list repeats can find them. They are known by
the set phrases that they follow, in English, Chinese and the larger languages of western Europe.
"""

import re

_HELLO = (
    "hi|hiya|hello|hey|dear|greetings|good (?:morning|afternoon|evening|day)|to whom it may concern"
    "|(?:morning|afternoon)(?= all| team| everyone)"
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
    r"|any help (?:would be|is) (?:\w+ )?appreciated|(?:i )?look(?:ing)? forward to your \w+"
    "|regards|rgds|all the best|best wishes|sincerely|much appreciated|gruß|danke|vielen dank"
    r"|merci(?: beaucoup| d'avance)?|(?:muchas )?gracias|(?:un )?saludos?|obrigad[oa]|grazie"
)
_PERSON = r"[A-ZÀ-ÞĀ-Ž][^\W\d]*+(?:['\u2019-]\w++)?"
_TITLE = r"(?:(?:Mrs?|Ms|Dr|Prof|Herr|Frau)\.? )?+"
_PERSONS = rf"{_TITLE}{_PERSON}(?: {_PERSON})?"
_BREAK = r" *+(?:[,.!:;\n]|- )\s*+"

# The addressee must be plain from its words or its place: "Dear Dad, mug, 11oz" greets nobody.
_GREETING = re.compile(
    rf"(?:^|(?<=\s)(?=[A-Z]))(?i:(?:{_HELLO})(?:,? (?:[\w/-]+ ){{0,3}}(?:{_READERS}))?){_BREAK}"
    rf"|^(?i:{_HELLO}) (?:{_PERSONS}[,:!]|{_PERSON}) *\n\s*"
    rf"|^(?i:{_HELLO}) (?:(?<=ear ){_PERSONS}|{_TITLE}\w+){_BREAK}(?=.*(?:\?|[a-z][.!](?!\S)))"
    r"|^(?:\w{0,10}[你您]们?好|大家好|尊敬的\w{1,12})[,!:，！：。\s]+"
)
# What may follow a greeting: "I hope you are well", or "This is NAME from Finance".
_EMPLOYER = rf"(?: (?:from|and I work (?:at|in|for))(?: the)?(?: {_PERSON}){{1,4}}\.?)"
_PLEASANTRY = re.compile(
    r"(?i:(?:i )?(?:hope|trust) (?:you|this|all|every)[^.!?,\n]{0,40}\b(?:well|fine|good|day|week"
    rf"|weekend)|how are you(?: today| doing)?)(?:{_BREAK}|\?\s*)"
    rf"|(?i:my name is|this is|i am|i'm) {_PERSON}(?: {_PERSON}{_EMPLOYER}?|{_EMPLOYER}){_BREAK}"
)

_DEVICE = r"(?:Sent from (?:my|Mail for|Outlook for)|Get Outlook for)(?: \w+){1,3}\.?$"
_NOTICE = (
    "please consider the environment before"
    r"|(?:is )?registered in \w+(?: (?:and|&) wales)?[, (]+(?:\w+ ){0,3}(?:no|number)[.: ]+\w*\d"
    r"|(?:confidentiality notice:|disclaimer:|(?:the information (?:contained )?in )?this e-?mail"
    r"|this message)(?=[^.!?]{0,120}(?:confidential|privileged)(?s:.){0,200}(?:intended|addressee))"
)
_REST_OF_PARAGRAPH = r".*(?:\n.+)*"
_FOOTER = re.compile(rf"(?<=\s)(?:{_DEVICE}|(?i:{_NOTICE}){_REST_OF_PARAGRAPH})", re.MULTILINE)

# A signature has names, titles and ways to get in touch. It has none of a sentence's small words,
# and no detail of the case, such as "Order 4471" or "Printer: A3".
_DETAIL = (
    r"(?i:(?:\w+ )?(?:#|(?!(?:[tmepfw]|tel|\w*phone|mob\w*|cell|fax|e?mail|web\w*|office|direct"
    r"|https?):)\w+:)|(?:order|invoice|account|ticket|case|ref\w*|serial|id)\b(?: \w+)?\W+\w*\d)"
)
_PART = rf"(?:(?:of|and|de|van|von|der) )?(?!{_DETAIL})(?>[^\sa-zß-ÿ]\S*+|\S+[@.]\w\S*+)"
_SIGNATURE = rf"(?!{_DETAIL}){_PERSON}\S*+(?:\s++{_PART}){{0,40}}(?= *+$|(?<=\.)\s)"
# The more other uses a closing word has, as in "12, Best Street", the plainer its place must be.
_CLOSING = (
    rf"(?<=\S)\s++(?i:{_FAREWELL})\b|(?:,|(?<=[.!?])|(?<=\S) *+\n)\s*+(?i:{_THANKS})\b"
    r"|(?:(?<=\w\w[.!?])|(?<=\S) *+\n)\s*+(?i:best|br|yours)(?=[,\n])|\n-- ?(?=\n)"
)
# In turn: a closing with the signature that fills `%s`, a farewell's whole last line, and Chinese.
_SIGN_OFF = (
    rf"(?:{_CLOSING})(?:[,.!\s-]++%s|[,.!:)\s]*+\Z)"
    rf"|(?<=\S)\s++(?i:{_FAREWELL})[,\s]++[^.!?:#\d\n]{{1,120}}\.?\Z"
    r"|(?:[,，\s]|(?<=[.!?。！？]))(?:非常)?(?:谢谢|多谢|感谢|此致\s*敬礼|祝好)[你您啦了]?"
    r"(?:[,!，！。\s]++\w{0,3}|\W*+)\Z"
)
_WITH_CASE = re.compile(_SIGN_OFF % _SIGNATURE, re.MULTILINE)
# Where all letters have one case, only its shortness shows a name.
_CASELESS = re.compile(_SIGN_OFF % r"(?!(?i:to|for) )[^\W\d]++(?: [^\W\d]++)?\.?\Z")
# One may follow another, as in "Thanks in advance! Best regards".
_MOST_SIGN_OFFS = 4
_NAME_AT_THE_END = re.compile(
    rf"(?<=[.!?])(?P<gap>\s++(?:- ?)?){_PERSONS}(?P<more>(?:,?\s++{_PART}){{0,40}})\s*+\Z"
)
_CONTACT = re.compile(r"\w@\w|www\.|\d{3}\W{1,2}\d{3}")
# After "send it to the address below", a signature is a part of the message.
_POINTS_DOWN = re.compile(r"(?i)\b(?:below|the following)\b")


def without_courtesies(text: str) -> str:
    """Leave out a text's greeting, sign-off, signature and footer, unless no word would be left."""
    letter = text.replace("\r\n", "\n")
    rest = _without_greeting(_FOOTER.sub("", letter).rstrip())
    if not _POINTS_DOWN.search(rest):
        unsigned = _without_sign_off(rest)
        rest = _without_name(rest, rest != letter) if unsigned == rest else unsigned
    return rest.strip() if rest != letter.rstrip() and re.search(r"\w", rest) else text


def _without_greeting(text: str) -> str:
    start, end = found.span() if (found := _GREETING.search(text)) else (0, 0)
    while more := _PLEASANTRY.match(text, end) or _GREETING.match(text, end):
        end = more.end()
    return text[:start] + text[end:]


def _without_sign_off(text: str) -> str:
    sign_off = _CASELESS if text.islower() or text.isupper() else _WITH_CASE
    for _ in range(_MOST_SIGN_OFFS):
        text, count = sign_off.subn("", text)
        if not count:
            break
    return text


def _without_name(text: str, is_letter: bool) -> str:
    """Leave out a signature that has no closing word, given two signs that it is one."""
    if not (found := _NAME_AT_THE_END.search(text)):
        return text
    message, has_contact = text[: found.start()], bool(_CONTACT.search(found["more"]))
    # A name alone on the very next line may as well be a product's.
    is_apart = found["gap"].strip(" ") not in ([""] if has_contact else ["", "\n"])
    signs = [is_letter or message.endswith("?"), is_apart, has_contact]
    is_sentence = bool(re.search(r"\s[a-z]", message))
    is_signature = sum(signs) > 1 and (has_contact or not found["more"])
    return message if is_sentence and is_signature else text
