"""The numbers of topics and points that were tuned on the development sets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """Cosines are between the sentence encoder's vectors."""

    # Verdicts of clauses
    side_weight: float = 0.7
    """The weight of the clause's side of the sentence, where its own is 1."""
    opposite_weight: float = 0.4
    """That of the other side of a "but", reversed."""
    sentence_weight: float = 1.0
    """That of the whole review, if it is one sentence."""
    review_weight: float = 0.4
    """That of a longer review."""
    surest_context: float = 3.5
    """The most log-odds of the surroundings, so that a plain complaint outweighs them."""
    column_odds: float = 4.0
    """The log-odds that a column of likes or of dislikes adds to its own verdict."""
    usual_spread: float = 10.0
    """The log-odds that every model is scaled to give a plain verdict."""
    plain_lead: float = 6.0
    """From these log-odds on, a clause plainly takes a side."""
    neutral_odds: float = 2.5
    """The odds that neutral needs: read alone, many clauses seem so that take a side."""
    even_lead: float = 0.5
    """Below these log-odds, a model of two classes means neutral."""

    # The words that could name a topic
    same_word: float = 0.75
    """Two words are the same from this cosine on."""
    like_word: float = 0.55
    """From this one on, a word is like an example of an opinion or of a vague word."""
    near_general: float = 0.5
    """From this one on, a clause or a cluster is general."""
    pointed_at: float = 0.11
    """A word names the product if it follows "this" in such a share of its uses."""
    pointed_at_if_likely: float = 0.04
    """That share, for a word of the line's name or an unknown one."""
    brand_share: float = 0.2
    """A name with so many uses a review is the product's or its maker's."""
    capitalised: float = 0.6
    """A word with a capital in this share of its uses is a name."""
    capitalised_brand: float = 0.3
    """That share, for a brand."""
    after_article: float = 0.2
    """A word that follows an article in this share of its uses is a noun."""
    collocation: float = 0.25
    """Two words go together if their pair has this share of the uses of one."""

    # Discovering topics
    coherence: float = 0.17
    """The least mean cosine of a term's clauses. Below it, the term fits anywhere."""
    term_context: float = 0.5
    """Two terms are alike by their meanings and, at this share, by their clauses."""
    term_link: float = 0.27
    """Clusters of terms merge while they are this alike."""

    # Naming topics
    same_as_quality: float = 0.8
    """A cluster this near a quality, such as "ease of use", takes its name."""
    near_quality: float = 0.7
    """That cosine, for a cluster with few nouns."""
    in_full: float = 0.5
    """A pair of words stands for one of them if it has this share of its uses."""
    second_noun: float = 0.4
    """A name gets a second noun that adds this share to the first one's clauses."""
    synonym: float = 0.62
    """But not one that is this near the first."""
    central: float = 0.55
    """Nor one that is less near the cluster than this."""

    # Widening a list of topics
    general_weight: float = 0.8
    """No topic labels a clause if a general one is nearer, at this weight."""
    label_sharpness: float = 25.0
    """The factor of the logits of the first labels."""
    word_sharpness: float = 8.0
    """That of the smoothed labels, which words take."""
    unseen_uses: int = 3
    """So many uses without a topic are added to each word's, so that a rare one weighs less."""
    listed_weight: float = 0.6
    """The least weight of a word that the list names."""
    meaning_weight: float = 0.8
    """The weight of a clause's vector, where that of its best word is 1."""
    threshold: float = 0.6
    """A clause has each topic whose score reaches this."""

    # Counting topics
    by_list: float = 0.9
    """Without a background, a clause's score gains this much of its first label."""
    enough_clauses: int = 100
    """A background of so many clauses halves that."""
    opinion: float = 0.3
    """A clause that only tells what happened needs a score that is so much higher."""
    second_side: float = 0.7
    """A review takes both sides on a topic if the weaker has this share of the log-odds."""
    near_statement: float = 0.55
    """The cosine that a topic such as "bags lost" demands of a clause."""
    telling_word: float = 0.3
    """A general clause has a topic only through a word of this weight."""

    # Points
    near_point: float = 0.43
    """The cosine at which a review of one clause makes a point."""
    near_for_name: float = 0.12
    """It is so much higher for a point that has only its name."""
    near_for_length: float = 0.07
    """It grows by this times the log of the clauses, and twice as fast for a mere fact."""
    key_word: float = 0.3
    """A word of this share of a point's wordings is a key. Clauses with its keys escape that."""
    fact_leaning: float = -1.0
    """A neutral clause can complain if its log-odds of praise are below this."""
    plain_praise: float = 0.5
    """The least `opinion` of a clause that makes a point of praise."""
    point_context: float = 3.0
    """The weight of a review's other clauses, before dividing by their number squared."""
    without_product: float = 0.6
    """So much of what the product's own names add to a meaning is taken off."""
    point_link: float = 0.39
    """Clusters of clauses merge while they are this alike."""
    same_point: float = 0.2
    """A cluster joins one that holds this share of its clauses' nearest neighbours."""
    same_word_point: float = 0.6
    """It also joins one that is told by the same word, if their means are this alike."""
    general_point: float = 0.55
    """A cluster whose mean is this near a general clause is no point."""
    shared_words: float = 0.5
    """The share of its clauses that must have one of its two commonest words."""
    own_word: float = 0.1
    """A point needs a word of its own: its share of the point, times the point's share of it."""
    whole_subject: float = 0.45
    """A cluster with this share of the uses of its commonest word is all that is said of that."""
    mere_judgement: float = 0.4
    """Any other is no point if, without that subject, it is this near a general clause."""
    one_thing: float = 0.1
    """It is narrowed to one fault if, without that subject, its clauses are less alike."""
    outermost: float = 0.3
    """The share of its clauses that lie too far out to be wordings."""
    wordings: int = 8
    """The most wordings of a point."""


SETTINGS = Settings()
