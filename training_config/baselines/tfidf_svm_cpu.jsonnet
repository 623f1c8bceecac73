(import 'tfidf_svm.jsonnet') { size:: 'cpu' }
