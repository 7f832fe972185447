"""The official REST API.

The toolkit's own client is not used: it answers None alike for a request that was never sent, one
that was refused and one whose reply was lost, and only the first may be sent again.
"""
