# An adapter imports its library, which may be missing. Only a worker process imports one.
collect_ignore = ["libraries"]
