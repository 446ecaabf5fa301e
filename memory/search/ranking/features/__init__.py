"""What is known of each candidate. Features are raw; `search/ranking.py` weighs them."""
