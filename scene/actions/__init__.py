"""What users do to a terrain. An operator, or a method of the API, calls one function here.

The folders go by what is acted on: a whole `terrain`, its `edits`, the `viewport`, or `files`.
The modules beside them hold what the folders share.

An action that may take long returns `Steps`. What it has to tell the user, it returns as a list
of notes. One that raises an `EarthworksError` has changed nothing.
"""
