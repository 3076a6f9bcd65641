"""The HTML report, and checking one against its inputs."""
