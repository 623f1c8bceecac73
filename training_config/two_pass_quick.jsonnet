// The paper's two passes, with our gates. docs/configs.md gives its sizes.
// It needs Hu and Liu's lexicon: python -m nltk.downloader opinion_lexicon
(import 'recipes.libsonnet').two_pass(size='quick')
