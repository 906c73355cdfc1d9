"""Files of scattered heights, to which ground is fitted. readers.py has the formats."""
