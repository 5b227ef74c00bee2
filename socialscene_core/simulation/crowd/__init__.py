"""The parts of `mingling.Mingling`: how groups form, and where their members stand."""
