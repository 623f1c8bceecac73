(import 'tfidf_svm.jsonnet') { size:: 'quick' }
