"""The names that exports give their columns. An earlier group wins over a later one."""

import re
import unicodedata
from functools import lru_cache

Groups = tuple[frozenset[str], ...]


def _groups(*groups: str) -> Groups:
    return tuple(frozenset(group.split()) for group in groups)


TEXT = _groups(
    "text",
    "reviewtext reviewstext reviewbody reviewcontent reviewcomment verifiedreviews fulltext",
    "review reviews body content comment comments sentence feedback message tweet verbatim "
    "opinion texte texto testo kommentar commentaire comentario avis rezension",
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
LABEL_HINTS = ("label", "sentiment", "rating", "rate", "star", "score", "satisf", "recommend")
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
DATE_HINT = re.compile("date|datum|time|created")
# Of something else than the review.
OTHER_DATE = re.compile("birth|dob|purchas|order|repl|respon|join|since|export|ship|deliver")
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
GUESS = re.compile(r"pred(ict|[^a-z]|$)|^model|guess", re.IGNORECASE)


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """`reviewText`, `review_text` and `Review text (optional)` are one name."""
    bare = re.sub(r"(?<=.)[(\[].*", "", unicodedata.normalize("NFKD", name), count=1)
    return "".join(filter(str.isalnum, bare)).casefold()


@lru_cache(maxsize=4096)
def rank(name: str, groups: Groups) -> int | None:
    """The first group that holds the name or, if it is nested, its last part."""
    forms = {folded(name), folded(re.split(r"[./]", name)[-1])}
    return next((n for n, group in enumerate(groups) if group & forms), None)
