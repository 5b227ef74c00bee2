"""Functions on whole recordings, which users and the command line call."""
