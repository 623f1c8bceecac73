"""Do the masks hide the domain from a reader that knows more than word counts?

Logistic regression on the frozen MiniLM's mean state tells the domain of the development texts:
whole, masked by each archive, and with as many words masked at random.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from _predictions import predictions, read_split
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import normalize
from transformers import AutoModel, AutoTokenizer

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 32


@torch.no_grad()
def embed(texts: list[str]) -> np.ndarray:
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    order, parts = np.argsort([len(text.split()) for text in texts]), []
    for start in range(0, len(texts), BATCH):
        batch = [texts[n] for n in order[start : start + BATCH]]
        inputs = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
        parts.append((model(**inputs)[0] * inputs["attention_mask"].unsqueeze(-1)).sum(dim=1))
    return normalize(torch.cat(parts).numpy()[order.argsort()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archives", type=Path, nargs="+", help="that read the same words")
    archives = parser.parse_args().archives
    domains = [review.domain for review in read_split("dev")]
    runs = {
        str(path): [record["words"] for record in predictions(path, "dev")] for path in archives
    }
    texts, rng = runs[str(archives[0])], np.random.default_rng(0)

    masks = {name: [[w["shared_mask"] for w in text] for text in run] for name, run in runs.items()}
    masks["random"] = [rng.permutation(mask).tolist() for mask in masks[str(archives[0])]]
    masks["unmasked"] = [[False] * len(text) for text in texts]
    for name, hidden in masks.items():
        masked = [
            " ".join("[MASK]" if m else word["text"] for word, m in zip(text, mask, strict=True))
            for text, mask in zip(texts, hidden, strict=True)
        ]
        probe = LogisticRegression(C=10, max_iter=1000)
        print(f"{name}: {100 * cross_val_score(probe, embed(masked), domains, cv=4).mean():.1f}")


if __name__ == "__main__":
    main()
