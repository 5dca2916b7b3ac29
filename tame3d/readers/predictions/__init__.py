"""Read other models' prediction files as their toolkits wrote them.

`reading.read_predictions` is the entry point. Only `settings` can be imported without pandas,
which `task=ask` should not wait for, so import the rest inside the function that needs it.
"""
