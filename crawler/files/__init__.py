"""Keeps the index in step with folders, on this machine or on an SMB server.

`locations` spells such seeds and opens the `Store` behind one, a `disk` or a `share`. A run, in
`runs`, has three steps. `survey` holds a `walk` of the whole folder against the crawl state and
the server, and queues what differs. `intake` reads the queued files and sends their records. Then
the survey takes out what the walk has proved to be gone.

A listing is cheap and complete, unlike links, so a run needs no leases: one process does it all,
and a run that was cut short just starts again and finds less to do.
"""
