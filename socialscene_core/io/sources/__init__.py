"""From sensor messages and TF to tracked people, for the nodes and for bags alike."""
