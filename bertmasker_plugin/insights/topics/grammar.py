"""Model-written words of grammar, which a sentence encoder does not tell apart.

They cover English, Spanish, Portuguese, French, Italian, German, Dutch, Russian and Chinese.
In another language a text is cut at its punctuation alone, and has no requests.
"""

import regex

CONCESSIONS = "although though while despite aunque embora sebbene obwohl hoewel хотя 虽然"
CONTRASTS = (
    "but however yet except whereas unfortunately pero sino porém cependant pourtant però "
    "tuttavia aber jedoch allerdings maar но однако зато 但是 可是 不过"
)
# Only after a comma, since "mas" and "mais" also mean "more".
CONTRASTS_AFTER_COMMA = "ma mais mas"
ANDS = "and & y et und и"
DEMONSTRATIVES = frozenset(
    regex.split(
        " ",
        "this these este esta estos estas esse essa ce cet cette ces questo questa questi "
        "dieser diese dieses diesen diesem dit deze этот эта эти этом этой эту 这个 这款 这家",
    )
)
ARTICLES = frozenset(
    regex.split(
        " ",
        "the a an my its their el la los las un una del al o os um uma da le les une du il lo gli "
        "della der die das den dem ein eine einen het een",
    )
)

_ASKED = r"add|allow|bring|change|consider|create|enable|give|include|let|make|offer|provide|put"
_ASKED += r"|remove|restore|return|support|introduce|increase|reduce|lower|implement|show"
_MAKERS = r"you|u|they|someone|developers?|devs|the \w+"
_REQUESTS = (
    # To ask for a repair, as in "please fix the login", is to complain.
    rf"(?:please|pls|plz|kindly),? (?:\w+ )?(?:{_ASKED})(?! sure| me know| (?:me )?my)",
    rf"^(?:{_ASKED}) .* (?:please|pls|plz)",
    r"^(?:add|bring back) (?:an? |more |the )?(?:\w+ ){0,3}(?:option|feature|mode|support)s?",
    r"^bring back",
    r"^(?:also |and |just )?(?:(?:try|need|have) to |(?:you |u )?(?:should|could|must) )?"
    r"(?:add|introduce|implement|include|provide) (?!to )\w+",
    r"(?:can|could|will|would) (?:you|u)(?: guys)?(?: please)? (?:come (?:up )?with|try to add)",
    r"(?:need|want|missing|waiting for) (?:an? |the )?(?:\w+ ){1,2}(?:mode|option|feature|theme)",
    r"(?:mode|option|feature|theme) (?:please|pls|plz|should be (?:added|there|available))",
    rf"(?:can|could) (?:(?:you|u)(?: guys)?(?: please)? (?:{_ASKED})|we (?:get|have))",
    r"(?<!you |they |as i )wish(?: that)? (?:it|they|there|th(?:e|is|ese)|you (?:had|would|could)"
    r"|(?:i|we) could (?!give|get|return|send|have|say|remember))",
    r"(?:would|'d|could)(?: \w+ly| also)? (?:be|have been|'ve been)(?: (?!an? )\w+)? "
    r"(?:nice|nicer|helpful|handy|useful|appreciated|welcome"
    r"|(?:great|good|better|perfect|awesome|cool) (?:if|to|with))",
    r"(?<!if \w+ ?|that \w+ ?)(?:would|'d)(?: really| also)? "
    r"(?:love|like|prefer|appreciate|have liked|have preferred) "
    r"(?:to (?:see|have|be able)|an?|more|some|it if)",
    r"would help if|could (?:\w+ly )?use (?:an?|some|more)|(?:can|could) (?:be )?improved?",
    rf"hop(?:e|ing|efully)(?: that)? (?:{_MAKERS})(?: will| can|'ll| 'll)? (?:{_ASKED})s?",
    rf"(?:they|developers?|devs)(?: really)? (?:should|ought to|need to) (?:{_ASKED}|sell)",
    r"you(?: guys)? should (?:add|offer|include|provide)|there (?:should|needs to) be an?",
    r"needs? (?:an option|a way|a feature)|feature request|suggest adding",
    r"ojalá|deber[ií]an (?!de haber|haber)",
    r"estar[ií]a bien|ser[ií]a (?:genial|bueno|ideal) (?:que|si)",
    r"me gustar[ií]a que|añadan|agreguen|pongan|incluyan|por favor,? (?:añad|agreg|adicion)\w+",
    r"gostaria que|seria (?:bom|ótimo) (?:se|ter)|adicionem|coloquem|deveriam",
    r"j'aimerais (?:que?|bien|avoir|pouvoir)|serait (?:bien|génial|utile)",
    r"ajoutez|(?:veuillez |merci d'|(?:pouvez|pourriez)[- ]vous )ajouter",
    r"vorrei che|sarebbe (?:bello|utile)|aggiungete",
    r"bitte (?:.* )?(?:hinzu\w*|einbauen|ergänzen|einführen)|wünschte|(?:mir|ich) wünschen?",
    r"wäre(?: es)? (?:schön|toll|super|hilfreich)|wünschenswert|zou (?:fijn|handig|mooi) zijn",
    r"добавьте|сделайте|верните|хотелось бы|было бы (?:хорошо|неплохо|здорово|удобно)",
)
REQUEST = regex.compile(
    rf"(?i)(?<!\w(?=\w))(?:{'|'.join(_REQUESTS)})(?:\b|(?<= ))"
    r"|(?:请|希望|建议).{0,4}(?:添加|增加|支持|提供)"
)
# A clause that begins so leans on another, and makes a poor name.
DEPENDENT = regex.compile(r"(?i)(?:because|if|when|which|that|as|so|then|also|plus|overall)\b")
# The encoder puts "never fly them again" near other talk of flying, and far from "never again".
FAREWELL = regex.compile(
    r"(?i)\b(?:never|not|won.t|wouldn.t|nunca|jamais|nie|mai)\b.* (?:again|más|plus|wieder|più)\b"
    r"|(?:not|n.t|never) recommend|waste of|would have (?:been|sent)|\bavoid\b|\bworst\b"
)
