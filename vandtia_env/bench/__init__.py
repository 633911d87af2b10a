"""Speed, measured beside other environments and learners in the same run."""
