// Our recipe. docs/configs.md gives its sizes, and docs/method.md its reasons.
// It needs Hu and Liu's lexicon: python -m nltk.downloader opinion_lexicon
(import 'recipes.libsonnet').recommended(size='full')
