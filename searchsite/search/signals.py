from django.dispatch import Signal

# Sent when a job that wrote pages ends, and by the worker whenever the index has taken changes.
index_caught_up = Signal()
# Sent for each query that the engine answers, with the `seconds` that it took.
query_answered = Signal()
