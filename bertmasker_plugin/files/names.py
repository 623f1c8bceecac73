"""The names that exports give their columns. An earlier group wins over a later one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

Groups = tuple[frozenset[str], ...]


def _groups(*groups: str) -> Groups:
    return tuple(frozenset(group.split()) for group in groups)


def _parts(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


TEXT = _groups(
    "text",
    "reviewtext reviewstext reviewbody reviewcontent reviewcomment verifiedreviews fulltext "
    "textoriginal",
    "review reviews body content comment comments sentence feedback message tweet verbatim "
    "opinion texte texto testo kommentar commentaire comentario avis rezension",
)
# The shop's answer to a review, unless it is a customer's answer to a question.
REPLY = _parts(
    "repl(y|ie)|respons|answer|antwo+r[td]|r[eé]ponse|respuesta|r[ei]sposta|odpowied|ответ|回复"
    "|owner|developer|seller|merchant|vendor"
)
QUESTION = _parts("question|frage|prompt")
# A name is tried as DISLIKED first, since "dislike" holds "like".
DISLIKED = _parts(
    r"dislik|(not|n.t) like|n[eé]gat|(?<![a-z])(con(tra|tro)?s?|bad|hated?)(?![a-z])|wors[te]|least"
    "|improv|better|weak|minus|d(is|es)(ad)?v[ae]nta|nachteil|nade+l|inconv[eé]n|svantagg|wady"
    "|недостат|минус|缺点"
)
LIKED = _parts(
    "like|po[sz]it|(?<![a-z])(pros?|good|well)(?![a-z])|best|love|strength|plus|v[ae]nta[gj]"
    "|vorteil|voorde+l|zalety|достоин|плюс|优点"
)
STARS = _groups(
    "stars star starrating reviewrating reviewsrating rating ratings overall overallrating "
    "sterne etoiles estrellas"
)[0]
LABEL = (
    *_groups("label", "labels sentiment sentimentlabel polarity cats"),
    STARS,
    *_groups("score reviewscore class target liked recommended votedup note bewertung"),
)
LABEL_HINT = _parts("label|sentiment|rating|rate|star|score|satisf|recommend")
# Small whole numbers that are no ratings.
COUNT = _parts(
    r"count(?!r)|num|q(uanti)?ty|vote|help|useful|funny|cool|like|size|month|day|week|night|\bage"
    r"|guest|version|priority|level|tier|rank|price|length|(?<![a-z])id\b"
)
DOMAIN = _groups(
    "domain",
    "productline producttype productcategory category maincategory kategorie categorie categoria",
    "categories department departmentname productgroup cat",
)
# A domain only if it has few values.
PRODUCT = _groups("product productname producttitle produkt produit producto")
DATE = _groups(
    "reviewdate reviewtime reviewedat unixreviewtime date datum fecha",
    "createdat created datecreated tweetcreated posted postedat dateposted published publishedat "
    "submitted submittedat submissiontime timestamp datetime time day at month",
)
DATE_HINT = _parts("date|datum|time|created")
DATE_OF_WRITING = _parts("review|comment|creat|post|publi|submi|writ")
LATER_DATE = _parts("updat|modif|edit")
# The date of something else than the review.
OTHER_DATE = _parts(
    f"birth|dob|purchas|order|join|since|export|scrap|crawl|ship|deliver|{REPLY.pattern}"
)
ID = _groups("id", "reviewid uniqueid")
# They stand in for the text only when nothing else can.
TITLE = _groups("title summary headline reviewtitle reviewheadline subject")[0]
# Prose that is never the review.
OTHER = _groups(
    "name reply replycontent response date timestamp reviewer reviewername author username url "
    "location"
)[0]
ALL = frozenset().union(*TEXT, *LABEL, *DOMAIN, *PRODUCT, *ID, TITLE, OTHER)
# What a labelling tool's choices are called once they are columns.
ANNOTATION = "annotation."
# A model's answers, which are labels only if the user says so.
GUESS = _parts("pred(ict|[^a-z]|$)|^model|guess")


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Folds `name`, so that `reviewText` and `Review text (optional)` are one."""
    bare = re.sub(r"(?<=.)[(\[].*", "", unicodedata.normalize("NFKD", name), count=1)
    return "".join(filter(str.isalnum, bare)).casefold()


@lru_cache(maxsize=4096)
def rank(name: str, groups: Groups) -> int | None:
    """Returns the first of `groups` that holds `name` or, if it is nested, its last part."""
    forms = {folded(name), folded(re.split(r"[./]", name)[-1])}
    return next((n for n, group in enumerate(groups) if group & forms), None)


def listed(names: Iterable[str]) -> str:
    """Quotes the first of `names` for a message."""
    return ", ".join(f"{name!r:.40}" for name in list(names)[:30])
