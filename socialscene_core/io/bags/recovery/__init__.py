"""Reads a bag file that rosbags cannot read, by scanning it from start to end with no index.

A recorder writes the index last, so a killed recorder leaves none. A failed disk or copy leaves
invalid bytes anywhere in a file: the scan reports them, and continues at the next valid record.
"""
