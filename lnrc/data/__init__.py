"""From files of pairs and vectors to the arrays that a training reads."""
