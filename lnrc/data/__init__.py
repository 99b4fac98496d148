"""From files of pairs and word vectors to the arrays that a run reads. `loading` starts it."""
