"""The default group detector: small networks on pairs of people, then clustering."""
