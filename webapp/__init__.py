"""The Flask application, and the process that serves it.

`app.create_app` assembles a blueprint for each area. Every route declares in `access` who may call
it, `bodies` reads requests within the limits, and `answers` shapes all JSON and every error.
`server` takes the data folder and runs the application; `python -m webapp` is a private server.
"""
