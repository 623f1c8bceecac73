"""The bag-of-words bar on FDU-MTL: pooled TF-IDF bigrams and a linear SVM, untuned."""

from collections import defaultdict
from statistics import fmean

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from bertmasker_plugin.text.fdu_mtl import read_split


def main() -> None:
    train, test = [review for review in read_split("train") if review.has_text], read_split("test")
    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), LinearSVC(random_state=13)
    )
    model.fit([review.text for review in train], [review.label for review in train])
    predicted = model.predict([review.text for review in test])
    for name, left_out in (("all", set()), ("unseen", {review.text for review in train})):
        hits = defaultdict(list)
        for review, label in zip(test, predicted, strict=True):
            if review.text not in left_out:
                hits[review.domain].append(label == review.label)
        print(f"{name} test texts: {100 * fmean(map(fmean, hits.values())):.2f}")


if __name__ == "__main__":
    main()
