"""From the candidates' features to their scores."""
