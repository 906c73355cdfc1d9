"""Write all that a game engine needs of a terrain into one folder, with a script that imports it.

Read level.py first. conventions.py has what differs between the engines. The scripts in importers/
are copied as they are, and take all that they need from the folder's level.json.
"""
