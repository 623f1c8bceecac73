"""Prints what the demo model makes of reviews that it has not seen."""

import sys

import bertmasker_plugin

# Model-written. The model has never seen the last domain.
REVIEWS = [
    ("kitchen", "The lid of this saucepan warped and the handle is loose."),
    ("kitchen", "A wonderful blender that makes soup in no time."),
    ("books", "The plot is dull and the author never explains the ending."),
    ("books", "I loved every chapter of this novel."),
    ("electronics", "The battery in this laptop is excellent."),
    ("electronics", "My router lost its signal twice and the screen froze."),
    ("camping", "Our tent and sleeping bag were perfect on the trail."),
    ("cycling", "The helmet cracked and the saddle is very uncomfortable."),
]


def main(archive: str) -> None:
    domains, texts = zip(*REVIEWS, strict=True)
    records = bertmasker_plugin.load(archive).predict(texts, domains)
    for text, record in zip(texts, records, strict=True):
        private = [word["text"] for word in record["words"] if word["private_mask"]]
        print(f"\n{record['domain']}: {record['label']} ({record['probs'][record['label']]:.2f})")
        print(f"  review         {text}")
        print(f"  shared input   {record['masked_text']}")
        print(f"  private words  {', '.join(private) or '(none)'}")


if __name__ == "__main__":
    main(sys.argv[1])
