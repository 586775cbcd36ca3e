import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from affectboard_baselines.features.tfidf import rarity, weighted, word_counts


def test_the_weights_of_words_are_scikit_learns():
    texts = ["so so good", "", "So bad, so so bad!", "good"]
    counts, terms = word_counts(texts, None)
    oracle = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, 2), vocabulary=terms)
    np.testing.assert_allclose(
        weighted(counts, rarity(counts)).toarray(), oracle.fit_transform(texts).toarray(), atol=1e-6
    )
