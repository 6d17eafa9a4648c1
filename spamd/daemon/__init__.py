"""The running service: processes, signals, the control socket, logs and metrics."""
