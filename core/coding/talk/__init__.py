"""The mode `talk`: the agents discuss in their own words, and nothing is run or changed."""
