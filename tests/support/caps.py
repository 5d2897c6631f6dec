import resource


def cap(gigabytes, cpu_seconds):
    """For this process, and each that it starts."""
    resource.setrlimit(resource.RLIMIT_DATA, (gigabytes << 30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds,) * 2)
