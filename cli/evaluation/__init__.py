"""`findwell evaluate`: `collection` reads judged queries, `measuring` asks the server and scores
its answers, `tuning` looks for better shares, and `command` prints the result."""
