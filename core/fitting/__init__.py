"""Ground from incomplete data: fitted through scattered heights, or filled in across voids."""
