"""Files of scattered heights, to which ground is fitted. Read survey.py, and then readers.py."""
