"""The stored side of lookups and the board.

`lookups` starts, steers and ends one, and `broker` leases it to a crawler. `frontier` holds its
links, `sites` its pace at each host, and `cache` the pages that it got. `posts` is the board.
`expiry` removes what ended lookups leave behind.
"""
