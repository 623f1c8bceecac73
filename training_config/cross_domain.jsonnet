// Table 3, 15-to-1: the target's texts train the domain losses only.
// cross_domain/ has a file for each target.
(import 'mdsc.jsonnet') { target:: 'books' }
