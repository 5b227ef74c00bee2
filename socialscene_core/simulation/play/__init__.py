"""The players' policy in `tag.TagGame`, and other scenes of people who run."""
