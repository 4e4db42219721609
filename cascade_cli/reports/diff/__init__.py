"""Two crawls compared: `items` reads them, `pairs` joins them, `changes` and `alarms` report."""
