"""From sensors to tracked people."""
