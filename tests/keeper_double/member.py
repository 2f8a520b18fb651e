"""One member of the service: its address, its role and its own view of zxids."""

import bisect


class Member:
    def __init__(self, port, is_follower):
        self.port = port
        self.host = f"127.0.0.1:{port}"
        self.is_follower = is_follower
        self.is_serving = True
        self.raised_after = []  # the tree's zxid at each time that this member alone raised its own

    def own_zxid(self, tree_zxid):
        """The zxid that this member gave to a transaction."""
        return tree_zxid + bisect.bisect_left(self.raised_after, tree_zxid)
