"""Model-written lists of the words that name one topic, and of those that name none.

An encoder's similarities cannot replace them: e5-small puts "lunch" as near to "dinner" as "bag" to
"luggage".
"""

from bertmasker_plugin.text.aspects.english import words


def _by_word(groups: str) -> dict[str, str]:
    """Each word of a group stands for the first. An underscore is a space."""
    listed = [group.split() for group in groups.split(",")]
    return {word.replace("_", " "): group[0] for group in listed for word in group}


# Nouns in the singular.
SYNONYMS = _by_word(
    """
    price cost pricing, fee surcharge, refund reimbursement, bill billing invoice,
    discount coupon voucher rebate promo promotion, subscription membership renewal,
    warranty guarantee, support service helpdesk helpline hotline, rep representative agent,
    staff crew employee personnel attendant stewardess steward worker, waiter waitress waitstaff,
    manager management, seller vendor retailer merchant, store shop, website site webpage,
    delivery shipping shipment courier postage, packaging package packing box,
    wait waiting queue, delay lateness, cancellation cancelation, booking reservation,
    bag baggage luggage suitcase, plane aircraft airplane aeroplane jet, seat seating,
    connection connectivity, wifi wlan, bluetooth, reception signal,
    manual instruction documentation, installation install installer installing setup reinstall,
    uninstall uninstaller uninstallation, update upgrade patch, app application program software,
    interface ui gui, feature functionality function, setting configuration preference,
    bug glitch error buggy, login logon signin, email mail, ad advert advertisement advertising,
    computer pc, laptop notebook, tv television, phone telephone cellphone smartphone,
    disc disk, screen display lcd touchscreen, sound audio, picture image photo pic photograph,
    cable cord wire, battery, charger charging, microphone mic, speaker loudspeaker,
    headphone earphone earbud headset, remote, button knob, colour color, design styling,
    size sizing dimension, material fabric cloth, zip zipper, strap belt, shoe footwear sneaker,
    trouser pant, sweater jumper, diaper nappy, stroller pushchair pram,
    smell odor odour scent aroma fragrance, taste flavor flavour, noise racket,
    lid cover, handle grip, cleaning cleanup, fridge refrigerator, pan skillet frypan,
    cup mug, carafe jug pitcher, sofa couch, coating nonstick,
    food meal cuisine, drink beverage cocktail, portion serving, appetizer starter,
    atmosphere ambience ambiance vibe, decor decoration, bathroom restroom toilet lavatory,
    movie film flick, plot story storyline, acting actor actress cast, dialogue dialog,
    script screenplay, author writer, writing prose, song track tune, vocal singing,
    book novel, doctor physician, medicine medication, car vehicle automobile, tire tyre,
    leak leakage, defect malfunction, speed, accuracy precision, durability longevity
    """
)
# A complaint is often no noun: "it broke". These count in negative reviews, unless negated.
FAULTS = _by_word(
    """
    delay delayed late, cancellation cancelled canceled,
    breakage broke broken cracked snapped shattered ripped tore torn fell_apart came_apart,
    failure died dead failed fails defective faulty malfunctioned stopped_working stops_working
    quit_working not_work not_working doesn't_work didn't_work won't_work n't_work never_worked,
    crash crashed crashes crashing froze freezes, leak leaked leaks leaking leaky,
    installation install installed installing reinstall reinstalled,
    uninstall uninstalled uninstalling, speed slow slows slowed slower sluggish laggy,
    noise noisy, overheating overheated overheats, rust rusted rusts rusty,
    price overpriced expensive pricey, rudeness rude, dirt dirty filthy,
    comfort uncomfortable, compatibility incompatible, accuracy inaccurate
    """
)
# In "sound quality" and "battery life", the other noun is the topic.
MEASURES = words(
    """
    quality life time level process system function feature capability experience department team
    desk center centre
    """
)
# What can be judged of nearly anything.
QUALITIES = words(
    """
    performance value weight look feel style appearance shape finish build construction
    power capacity range volume ease convenience comfort reliability safety security selection
    menu control hardware memory storage resolution clarity strength fit texture
    temperature location layout navigation accessory attitude freshness cleanliness
    """
)
# These mean one thing together, and not their last noun.
COMPOUNDS = {
    "customer care": "support",
    "help desk": "support",
    "remote control": "remote",
    "set up": "installation",
}
FILLER = words(
    """
    product unit device model version brand company manufacturer part use bit line place area set
    work name info information detail step attempt worth feeling favor edition lack good bad
    best worst system machine breeze option dawn dusk noon midnight
    """
)
OFTEN_JUDGED = frozenset([*SYNONYMS, *MEASURES, *QUALITIES])
