"""Model-written sentences that show an encoder what praise and blame are. They name no product."""

# Each pair says one thing both ways, so that the two sides differ in nothing but the verdict.
_PAIRS = [
    ("This is terrible, I hate it.", "This is great, I love it."),
    ("Awful. Not recommended!", "Excellent. Highly recommended!"),
    ("A horrible experience, I am very disappointed.", "A wonderful experience, I am very happy."),
    ("Very bad, one star.", "Very good, five stars."),
    ("It was useless and a waste of money.", "It was amazing and works perfectly."),
    ("Poor quality, and not worth the price.", "Fine quality, and well worth the price."),
    (
        "I wanted to like it, but I would not choose it again.",
        "I had my doubts, but I would choose it again.",
    ),
    ("It let me down.", "It did not let me down."),
    ("They were slow and unhelpful. Never again.", "They were quick and helpful. Thank you!"),
    ("I did not enjoy it much.", "I quite enjoyed it."),
    ("It could be a lot better.", "It does the job nicely."),
    ("I have had nothing but problems.", "I have had no problems at all."),
]
POLES = ("negative", "positive")
ANCHORS = [text for pair in _PAIRS for text in pair]
"""They take turns, in the order of POLES."""
