"""The model-written word lists behind aspects. They name no kind of product."""


def words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


# Nouns, in the singular, that name no part or quality of anything.
VAGUE = words(
    """
    time second minute min hour hr day night week month year yr today tonight tomorrow yesterday
    morning afternoon evening weekend moment while decade future past date occasion birthday
    christmas holiday summer winter monday tuesday wednesday thursday friday saturday sunday
    january february march april may june july august september october november december am pm
    people person friend wife husband boyfriend girlfriend family son daughter child kid mother mom
    father dad parent sister brother guy man woman lady girl boy folk customer user buyer reviewer
    patron party group everyone everybody someone somebody anyone anybody nobody one other mine
    thing stuff something anything nothing everything none lot bit couple bunch plenty ton kind sort
    type number amount half rest piece pair dozen majority variety few etc item
    way fact point reason idea case matter question answer example result end beginning start top
    bottom side front back middle right left course regard term sense chance luck mind opinion
    thought difference comparison exception addition instance situation purpose need try move
    change return turn go get deal word note hope guess doubt wonder wish choice
    review star rating problem issue complaint trouble flaw drawback downside pro con plus minus
    mistake fault disappointment waste surprise shame joke pain hassle nightmare junk crap garbage
    pleasure joy love like fun favorite must thank help recommendation advice research experience
    purchase order buy money dollar buck market world life home house town city street name hand
    eye head work job yes yeah tho ok okay lol wow oh hey hi please rt amp quot gt lt ca wo thru
    """
)
# They are a topic when another noun says which: "battery life", "delivery time".
VAGUE_ALONE = words("time life top bottom side back front head job number case experience order")
# What can be judged of nearly anything.
QUALITIES = words(
    """
    accessory appearance attitude build capability capacity center centre clarity cleanliness
    comfort construction control convenience cost delivery department design desk ease experience
    feature feel finish fit freshness function hardware layout level life location look memory menu
    navigation performance picture power price process quality range reliability resolution safety
    security selection service shape size sound speed staff storage strength style support system
    taste team temperature texture time value volume weight
    """
)
ENDINGS = words("s ve ll re d m")
PARTICLES = words("up ups in ins on ons out outs off")
DETERMINERS = words("the a an this these those my our your his her its their no every each")
DEFINITE = words("the this these its their")
SUBJECTS = words("i you we they he she it who to not never do does did")
LINKS = words(
    "is are was were isn't aren't wasn't weren't seems seem seemed looks look looked feels feel "
    "felt works work worked sounds tastes tasted remains"
)
NEGATIONS = words("not no never cannot hardly without nothing nor neither")
AUXILIARIES = words("be is are am has have do does seems looks feels")
# Verbs and adjectives that are never an opinion.
EMPTY = LINKS | AUXILIARIES | words("had did been being said go other same own many such")
