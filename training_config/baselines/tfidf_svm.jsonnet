// Beyond the paper: TF-IDF of words and word pairs, and one linear SVM for all domains.
(import 'words.libsonnet') {
  reader+:: { max_words: if $.size == 'quick' then 64 else 100000 },
  data_loader: { type: 'review_batches', batch_size: 64 },
  model: { type: 'tfidf_svm', held_out_domain: $.target },
  trainer: { type: 'fit_once' },
}
